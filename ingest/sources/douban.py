"""Douban films and books: ratings with attribute tables, crawls, and the numeric .dat tables of Shi et al."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from kinpath.ingest.chunks import Chunk, Naming
from kinpath.ingest.formats.delimited import open_delimited
from kinpath.ingest.formats.files import find_files, name_parts
from kinpath.ingest.names import key
from kinpath.ingest.options import Options
from kinpath.ingest.report import Report
from kinpath.ingest.rows import Split, interaction_chunks, item_chunks, tag_chunks, tag_column
from kinpath.ingest.table import SUFFIXES, Fields, Table, open_tables

_PEOPLE_AND_KINDS: Fields = {
    "director": ("directors", "导演"),
    "actor": ("actors", "cast", "casts", "主演", "演员"),
    "screenwriter": ("screenwriters", "writer", "writers", "编剧"),
    "genre": ("genres", "type", "类型"),
    "country": ("countries", "region", "regions", "国家", "地区", "国家/地区", "制片国家/地区", "制片国家"),
    "language": ("languages", "语言"),
    "author": ("authors", "作者"),
    "translator": ("translators", "译者"),
    "publisher": ("publishers", "press", "出版社"),
    "series": ("丛书",),
    "tag": ("tags", "标签"),
}
FIELDS: Fields = {
    "item_id": (
        *("movie_id", "book_id", "subject_id", "douban_id", "电影id", "图书id", "豆瓣id", "movie", "book"),
        *("url", "link", "链接", "网址", "电影链接", "详情链接", "豆瓣链接", "id", "编号"),
    ),
    "user_id": ("user", "user_md5", "用户id", "用户", "用户名"),
    "title": ("name", "电影名称", "电影名", "片名", "书名", "名称", "标题"),
    "description": ("summary", "intro", "storyline", "剧情简介", "内容简介", "简介"),
    "rating": ("rate", "score", "star", "评分", "星级"),
    "timestamp": ("time", "rating_time", "date", "时间", "评论时间"),
    "review": ("comment", "短评", "评论", "评论内容"),
    "year": ("pub_year", "上映年份", "年份", "出版年", "release_date", "pubdate", "上映日期", "首映日期", "出版时间"),
    "crawl_status": (),
    **_PEOPLE_AND_KINDS,
}
_ATTRIBUTES: dict[str, Split] = dict.fromkeys(_PEOPLE_AND_KINDS, re.compile("[/|／]").split)
_STARS = {"力荐": "5", "推荐": "4", "还行": "3", "较差": "2", "很差": "1", "0": "", "0.0": "", "-1": ""}
_OWN_HEADERS = ("movieid", "bookid", "subjectid", "doubanid")


def read(paths: Sequence[Path], options: Options, report: Report) -> Iterator[Chunk]:
    files = find_files(paths, (*SUFFIXES, ".dat"))
    numeric = [file for file in files if name_parts(file)[1] == ".dat"]
    tables = open_tables([file for file in files if file not in numeric], FIELDS, options, report)
    tables += [_numeric_table(file, options, report) for file in numeric]
    asked_for, usable = set(map(str, paths)), [table for table in tables if table.has("item_id")]
    for table in tables:
        if table not in usable:
            if not usable or table.name in asked_for:
                raise table.lacks("with the id or address of a film or book")
            report.leave_out(table.name, "not about films or books")
    labels = {label for table in usable if (label := _label(table))}
    if len(labels) > 1:
        report.note("The files hold both films and books, so the items are labelled Product.")
    yield Naming("Product" if len(labels) > 1 else next(iter(labels), "Movie"), "RATED")
    for table in usable:
        yield from _chunks(table)


def is_douban(table: Table) -> bool:
    if not table.has("item_id"):
        return False
    return key(table.header_of("item_id")) in _OWN_HEADERS or _label(table) is not None


def _label(table: Table) -> str | None:
    about = key(table.header_of("item_id"))
    if about.startswith(("book", "图书")) or table.has("author") or table.has("publisher"):
        return "Book"
    return "Movie" if about.startswith(("movie", "电影")) or table.has("director") or table.has("actor") else None


def _numeric_table(path: Path, options: Options, report: Report) -> Table:
    """These have no header: the name, such as user_movie or movie_actor, says what the columns are."""
    grid = open_delimited(path, None, options.encoding, report)
    names = grid.stem.split("_")
    header = [*names, "rating" if names[0] == "user" else "weight"] if len(set(names)) == 2 else []
    if 2 <= len(grid.header) <= len(header):
        grid = grid.named(header[: len(grid.header)], "its name")
    return Table(grid, FIELDS, options, report)


def _years(cell: str) -> list[str]:
    """A cell of digits alone is a year already, or a year's number in the .dat tables."""
    return [cell] if cell.isdigit() and len(cell) <= 4 else re.findall(r"(?:1[5-9]|20)\d\d", cell)[:1]


def _chunks(table: Table) -> Iterator[Chunk]:
    def tidy(block: pd.DataFrame) -> pd.DataFrame:
        ids = block["item_id"].str.replace(r"^.*/subject/(\d+).*$", r"\1", regex=True)
        block = block.assign(item_id=ids.mask(ids.str.contains("://"), ""))
        if "rating" in block:
            block["rating"] = block["rating"].replace(_STARS)
        if "crawl_status" in block:
            failed = block["crawl_status"].str.lower().str.startswith(("fail", "error")).sum()
            table.report.skip("details of rows whose crawl failed (their ids and titles are kept)", failed)
        return block

    if tags := tag_column(table):
        return tag_chunks(table, tags, tidy)
    if table.has("user_id"):
        return interaction_chunks(table, _ATTRIBUTES | {"year": _years}, tidy)
    return item_chunks(table, _ATTRIBUTES | {"year": _years}, tidy)
