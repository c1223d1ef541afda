"""The loader's memory on generated files of KKBOX's size."""

import base64
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import Row

KKBOX_PLAYS, KKBOX_SONGS, KKBOX_USERS = 7_377_418, 2_296_833, 30_755


def loader_memory(share: float) -> Row:
    """The peak memory of a process that reads and merges generated KKBOX files, without a server."""
    script = (
        "import json, pathlib, sys; from kinpath.ingest import ingest; folder = pathlib.Path(sys.argv[1]);"
        "print(json.dumps(ingest(None, 'kkbox', [folder], scratch=folder / 'scratch', dry_run=True).as_dict()))"
    )
    with tempfile.TemporaryDirectory() as folder:
        write_kkbox(Path(folder), share)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        began, peak = time.perf_counter(), 0
        with psutil.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) as child:
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss)
                time.sleep(0.02)
            report = json.load(child.stdout)
        seconds = round(time.perf_counter() - began, 1)
    counts = {"nodes": sum(report["nodes"].values()), "facts": sum(report["facts"].values())}
    return {
        "work": "reading KKBOX files",
        "share": share,
        "file_mb": size >> 20,
        **counts,
        "seconds": seconds,
        "peak_mb": peak >> 20,
    }


def write_kkbox(folder: Path, share: float, seed: int = 0) -> None:
    """Files with the published layout and length of ids. A few songs, artists and users have most of the rows."""
    random = np.random.default_rng(seed)

    def ids(count: int) -> pd.Series:
        return pd.Series([base64.b64encode(random.bytes(32)).decode() for _ in range(max(int(count * share), 1))])

    def skewed(among: int, count: int, power: int) -> pd.Series:
        return pd.Series((among * random.random(count) ** power).astype(int))

    songs, users, plays = ids(KKBOX_SONGS), ids(KKBOX_USERS), int(KKBOX_PLAYS * share)

    def people(role: str) -> pd.Series:
        return f"{role} " + skewed(len(songs) // 8, len(songs), 3).astype(str)

    details = {
        "genre_ids": skewed(190, len(songs), 4),
        "artist_name": people("歌手"),
        "composer": (people("Composer") + "| " + people("Composer")).mask(random.random(len(songs)) < 0.47),
        "lyricist": people("Lyricist").mask(random.random(len(songs)) < 0.85),
        "language": skewed(10, len(songs), 2),
    }
    pd.DataFrame({"song_id": songs, **details}).to_csv(folder / "songs.csv", index=False)
    names = "Song number " + songs.index.astype(str)
    pd.DataFrame({"song_id": songs, "name": names}).to_csv(folder / "song_extra_info.csv", index=False)
    for start in range(0, plays, 1_000_000):
        count = min(1_000_000, plays - start)
        who, what = users.array[skewed(len(users), count, 2)], songs.array[skewed(len(songs), count, 5)]
        train = pd.DataFrame({"msno": who, "song_id": what, "source_type": "local-library", "target": 1})
        train.to_csv(folder / "train.csv", mode="a", header=start == 0, index=False)
