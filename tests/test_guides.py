"""The two guides run from top to bottom, as they are written."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from kinpath import sample
from kinpath.cli import main
from kinpath.database import process
from kinpath.home import Home
from kinpath.server import Server

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Gives what each command printed. A plain `kinpath` line runs in this process, which spares its imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])

    def run(line):
        if setting := re.fullmatch(r"export (\w+)=(.*)", line):
            monkeypatch.setenv(*setting.groups())
            if not Path(setting[2]).is_symlink():  # a link leads to the shared server, which must stay
                ending.callback(process.end, Server(Home(tmp_path / setting[2])).layout, gently=False)
        elif line.endswith("&"):
            job = ending.enter_context(subprocess.Popen(shlex.split(line[:-1]), start_new_session=True))
            ending.callback(os.killpg, job.pid, signal.SIGKILL)
        else:
            result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            return result.stdout
        return ""

    def follow(page):
        printed, text = {}, (DOCS / page).read_text("utf-8").replace("8000", port)
        for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if language == "python":
                exec(block, {})
            elif "curl" in block:
                printed["curl"] = subprocess.check_output(["bash", "-ec", block])
            else:
                printed |= {line: run(line) for line in block.splitlines()}
        return printed

    with ExitStack() as ending:
        yield follow


def test_the_guide_for_shops(follow, empty_catalogue):
    Path("shop-home").symlink_to(empty_catalogue.space.home.path)
    made = sample.shop(120, 12, seed=1)
    lines = made["interactions"].head(80).merge(made["items"])
    lines = pd.concat(
        [
            lines,
            lines.head(9).assign(item_id="P0069", title="Camera"),
            lines.head(9).assign(item_id="POSTAGE", title="Postage"),
        ]
    )
    lines["timestamp"] = pd.to_datetime(lines["timestamp"], unit="s")
    header = re.search(r"```csv\n(.*)", (DOCS / "shop-guide.md").read_text("utf-8"))[1].split(",")
    lines = lines[["order_id", "item_id", "title", "quantity", "timestamp", "price", "user_id"]].set_axis(
        header, axis=1
    )
    lines.to_csv("sales.csv", index=False)
    lines.head(3).to_csv("last-days.csv", index=False)
    printed = follow("shop-guide.md")
    served = [answer["item"] for answer in json.loads(printed["curl"])["answers"]]
    assert len(served) == 4 and "POSTAGE" not in served
    assert "POSTAGE" in printed["kinpath complements P0069 --top 3"]
    assert "did not need training" in printed["kinpath update last-days.csv"]


@pytest.mark.stress
def test_the_guide_for_researchers(follow):
    made, data = sample.shop(120, 12, seed=1, orders=False), Path("data")
    data.mkdir()
    made["items"].to_csv(data / "items.csv", index=False)
    made["interactions"].head(90).to_csv(data / "interactions.csv", index=False)
    follow("research-guide.md")
    table = pd.read_csv("table.csv", header=[0, 1], index_col=0)
    assert {"flow", "popularity", "EASE"} <= set(table.index)
    assert table["std", "ndcg"].max() > 0
    assert pd.read_csv("lists.csv")["rank"].max() == 20
