import json
import subprocess
import sys

from click.testing import CliRunner

from kinpath.cli import main


def run(home, *arguments):
    return CliRunner().invoke(main, ["--home", str(home), "ingest", *map(str, arguments)])


def test_a_dry_run_starts_no_server(folder, tmp_path):
    files = folder({"sales.csv": "order_id,SKU\n1,a\n1,b\n"})
    result = run(tmp_path, "tables", files, "--column", "item_id=SKU", "--dry-run", "--json")
    assert json.loads(result.stdout)["facts"] == {"CONTAINS": 2}
    assert not list(tmp_path.rglob("neo4j.conf"))


def test_exit_codes(tmp_path):
    missing = run(tmp_path, "amazon", tmp_path / "none.json", "--min-reviews", 5, "--dry-run")
    assert (missing.exit_code, "does not exist" in missing.stderr) == (1, True)
    assert run(tmp_path, "tables", tmp_path, "--column", "SKU").exit_code == 2


def test_replace_needs_a_yes(folder, server, database):
    assert run(server.home.path, "tables", folder({"items.csv": "item_id\na\nb\n"})).exit_code == 0
    smaller = folder({"items.csv": "item_id\na\n"})
    for flags, code, items in [([], 1, 2), (["--yes"], 0, 1)]:
        result = run(server.home.path, "tables", smaller, "--replace", *flags)
        assert (result.exit_code, "will delete 1 Item" in result.stderr) == (code, True)
        assert database.read("RETURN COUNT { (:Item) } AS items") == [{"items": items}]


def test_the_package_is_cheap_to_import():
    check = "import sys, kinpath.ingest; sys.exit('pandas' in sys.modules or 'duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
