"""A server as a company would run it: TLS only, and a database with a name of its own."""

import shutil
import subprocess

import pytest

import kinpath
from kinpath.core.errors import ServerError
from kinpath.cypher.database import Database
from kinpath.cypher.lock import sole_writer
from kinpath.cypher.state import read_state, save_state

pytestmark = pytest.mark.stress
SETTINGS = """
initial.dbms.default_database=shop
server.bolt.tls_level=REQUIRED
dbms.ssl.policy.bolt.enabled=true
dbms.ssl.policy.bolt.client_auth=NONE
dbms.ssl.policy.bolt.base_directory={folder}
"""


@pytest.fixture(scope="module")
def connect(new_server):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    server = new_server()
    folder = server.home.folder("certificates")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout private.key -out public.crt"
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    server.layout.own_settings.write_text(SETTINGS.format(folder=folder))
    address = server.start()
    return lambda scheme, name: Database.connect(address.uri.replace("bolt", scheme), "neo4j", address.password, name)


@pytest.mark.parametrize("scheme", ["bolt+ssc", "neo4j+ssc"])
def test_a_named_database_is_written_over_tls(connect, scheme):
    database = connect(scheme, "shop")
    with database.driver:
        with sole_writer(database) as state:
            state.facts = scheme
            save_state(database, state)
        assert read_state(database).facts == scheme
        assert database.read("CALL db.info() YIELD name RETURN name") == [{"name": "shop"}]


def test_a_home_uses_the_database_that_its_settings_name(new_server):
    server = new_server()
    server.layout.own_settings.write_text("initial.dbms.default_database=shop")
    with kinpath.connect(server.home.path) as catalogue:
        assert catalogue.cypher("CALL db.info() YIELD name RETURN name").name.tolist() == ["shop"]


def test_a_database_that_is_not_there_is_named(connect):
    database = connect("bolt+ssc", "elsewhere")
    with database.driver, pytest.raises(ServerError, match="elsewhere"):
        read_state(database)


@pytest.mark.parametrize("scheme", ["bolt", "bolt+s"])
def test_plain_text_and_an_untrusted_certificate_are_refused(connect, scheme):
    with pytest.raises(ServerError):
        connect(scheme, "shop")
