import json

import pytest
from click.testing import CliRunner

from kinpath import sample
from kinpath.cli import main


@pytest.fixture(scope="session")
def tables():
    return sample.shop()


@pytest.fixture(scope="session")
def item(shop):
    """A well-connected item."""
    return shop.cypher("MATCH (i:Item) RETURN i.id AS id ORDER BY i.popularity DESC, id SKIP 5 LIMIT 1").id[0]


@pytest.fixture(scope="session")
def command():
    """Run the command line on a Kinpath's home. With --json, gives the parsed result."""

    def run(catalogue, *words, code=0):
        result = CliRunner().invoke(main, ["--home", str(catalogue.space.home.path), *words], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in words and not code else result

    return run
