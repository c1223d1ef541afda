"""`kinpath db`."""

import json

import pytest
from click.testing import CliRunner

from kinpath.cli import main


def db(server, *words, env=None):
    return CliRunner().invoke(main, ["--home", str(server.home.path), "db", *map(str, words)], env=env)


def test_start_says_where_to_go_but_not_the_password(server, address):
    result = db(server, "start")
    assert all(str(part) in result.stdout for part in (address.uri, address.browser, address.password_file))
    assert address.password not in result.output
    assert result.stderr.startswith("Next: kinpath --home")
    assert json.loads(db(server, "start", "--json").stdout)["uri"] == address.uri


def test_a_missing_backup_gives_one_line(new_server, tmp_path):
    result = db(new_server(), "restore", tmp_path / "absent")
    assert (result.exit_code, result.stderr) == (1, f"Error: There is no file {tmp_path / 'absent'}.\n")


def test_the_users_own_server_is_not_taken_for_the_homes(server, address):
    assert db(server, "stop", env={"KINPATH_URI": address.uri}).exit_code == 2
    assert server.running()


@pytest.mark.stress
def test_a_round_trip(new_server, tmp_path):
    first, second, file = new_server(), new_server(), tmp_path / "backup"
    with first.start().connect() as database:
        database.write("CREATE (:Fact)")
    file.write_text("older")
    assert db(first, "backup", file, "--overwrite").exit_code == 0
    assert db(second, "restore", file).exit_code == 0
    assert "--overwrite" in db(second, "restore", file).stderr
    assert db(second, "restore", file, "--overwrite").exit_code == 0
    assert [db(second, "stop").stdout for _ in range(2)] == ["Neo4j has stopped.\n", "Neo4j was not running.\n"]
