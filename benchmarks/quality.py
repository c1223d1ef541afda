"""Score the command line with an outside referee: split, ingest, train, infer, export, score.

    python -m benchmarks.quality ../shared beauty:edge kkbox:user:flow,dkrl

A row is SET:PROTOCOL[:REASONERS]. Without rows, it runs all those of docs/figures.md. The folder holds referee.py
and bench/SET.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click

ROWS = (
    "retail:together",
    "journey:together",
    "retail:again",
    "journey:again",
    "beauty:next",
    "beauty:bare",
    "beauty:edge:flow,kgrr",
    "beauty:pair",
    "beauty:cold",
    "cellphones:edge",
    "beauty:user",
    "cellphones:user",
    "douban-movie:user",
    "douban-book:user:flow,dkrl",
    "kkbox:user:flow,dkrl",
)


def python(*words: object) -> str:
    return subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.PIPE, text=True).stdout


def score(shared: Path, name: str, protocol: str, reasoners: str = "flow") -> None:
    with tempfile.TemporaryDirectory() as folder:
        work, referee = Path(folder), shared / "referee.py"
        kinpath = "-m", "kinpath", "--home", work / "home"
        python(referee, "split", shared / "bench" / name, protocol, work)
        try:
            python(*kinpath, "ingest", "tables", work / "train")
            for reasoner in reasoners.split(","):
                python(*kinpath, "train", "--reasoner", reasoner)
                python(*kinpath, "infer", *["--unlinked"] * (protocol == "pair"))
                python(*kinpath, "export", work / "lists.csv")
                for line in python(referee, "score", work, work / "lists.csv").splitlines():
                    print(
                        json.dumps({"set": name, "protocol": protocol, "reasoner": reasoner} | json.loads(line)),
                        flush=True,
                    )
        finally:
            python(*kinpath, "db", "stop")


@click.command(help=__doc__)
@click.argument("shared", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("rows", nargs=-1)
def main(shared: Path, rows: tuple[str, ...]) -> None:
    for row in rows or ROWS:
        score(shared, *row.split(":"))


if __name__ == "__main__":
    main()
