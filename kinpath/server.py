"""Starting and stopping a home's server.

Nearly every command finds the server running, so whatever else is needed is imported on first use.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinpath.core.errors import ServerError
from kinpath.database import process, versions
from kinpath.database.address import Address, stored_address
from kinpath.database.layout import Layout
from kinpath.home import Home


class Server:
    """A Neo4j process that outlives the command that started it."""

    def __init__(self, home: Home) -> None:
        self.home, self.layout = home, Layout(home)

    @property
    def imports(self) -> Path:
        """The folder that LOAD CSV reads as file:///."""
        return self.layout.imports

    @property
    def pid(self) -> int | None:
        pid = process.recorded_pid(self.layout)
        return pid if pid and process.serves(pid, self.layout) else None

    def running(self) -> Address | None:
        return stored_address(self.layout) if self.pid else None

    def start(self) -> Address:
        """The address of the server, which is first fetched, set up, started or upgraded where that is needed."""
        if address := self._current():
            return address
        if not self.layout.root.exists():
            raise ServerError(f"{self.home.path} has been moved or deleted. Connect to the home where it is now.")
        from kinpath.database.launch import launch

        with self._alone():
            return self._current() or self._retire() or launch(self.layout)

    def stop(self) -> bool:
        """Says whether a server was running."""
        with self._alone():
            # After a write has failed on a full disk, an orderly stop appends the rest of it to the transaction log,
            # and Neo4j then refuses that log. A kill leaves a cut-off tail, from which it recovers.
            return process.end(self.layout, gently=not self._is_broken())

    def backup(self, file: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the graph and the models to one file. A running server is stopped meanwhile."""
        from kinpath.database.backup import back_up

        with self._alone():
            back_up(self.layout, self.running(), Path(file), overwrite)

    def restore(self, file: str | os.PathLike[str], overwrite: bool = False) -> Address:
        """Make the graph and the models those of a backup, and leave the server running."""
        from kinpath.database.backup import restore

        with self._alone():
            return restore(self.layout, self.running(), Path(file), overwrite)

    def import_graph(self, write: Callable[[Path, Path], None]) -> Address:
        """Restart with the nodes and relationships that `write` puts in two Parquet files. The graph must be blank."""
        from kinpath.database.bulk import import_graph

        with self._alone():
            return import_graph(self.layout, self.running(), write)

    def admin(self, *arguments: str) -> str:
        """Run neo4j-admin on this home, as in `admin("database", "check", "neo4j")`, and return what it prints."""
        from kinpath.database.java import admin
        from kinpath.database.launch import drop_half_made

        with self._alone():
            versions.refuse_older(self.layout)
            drop_half_made(self.layout)
            return admin(self.layout, *arguments)

    def _current(self) -> Address | None:
        return self.running() if versions.recorded(self.layout) == versions.chosen() else None

    def _retire(self) -> Address | None:
        """Stop a server of an older release. One that a writer is using stays, and its address is returned."""
        from kinpath.cypher.lock import WRITER, running
        from kinpath.database.release import Release

        if not (address := self.running()):
            return None
        versions.refuse_older(self.layout)
        with suppress(ServerError), address.connect() as database:
            if running(database, WRITER):
                return address
        Release.chosen().jars()  # A failed download must not cost the server that works.
        process.end(self.layout, gently=not self._is_broken())
        return None

    def _is_broken(self) -> bool:
        try:
            if address := self.running():
                from kinpath.cypher.contents import holds_data

                with address.connect() as database:
                    holds_data(database)
        except ServerError:
            return True
        return False

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock

        try:
            with FileLock(self.layout.lock):
                yield
        except OSError as error:
            raise ServerError(f"Cannot use {error.filename or self.home.path}: {error.strerror}.") from error
