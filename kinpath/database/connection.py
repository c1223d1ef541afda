"""A connection to a home's server that outlives the server's process."""

import threading

import neo4j

from kinpath.cypher.database import BEFORE_WRITE, Database, open_driver
from kinpath.database.settings import database_name
from kinpath.server import Server


class HomeDatabase(Database):
    """Starts the server when it finds it stopped, and follows it to new ports or a new password."""

    def __init__(self, server: Server) -> None:
        self._server, self._turn = server, threading.Lock()
        driver, self._pid = self._open()
        super().__init__(driver, database_name(server.layout))

    def _open(self) -> tuple[neo4j.Driver, int | None]:
        address, pid = self._server.start(), self._server.pid
        return open_driver(address.uri, address.user, address.password), pid

    def _has_lost(self, driver: neo4j.Driver) -> bool:
        return driver is not self.driver or self._pid is None or self._server.pid != self._pid

    def _reconnect(self) -> None:
        if not self._has_lost(self.driver):
            return
        BEFORE_WRITE.get()()  # A writer's lock went with the server, so it fails here and starts nothing.
        with self._turn:
            if self._has_lost(old := self.driver):
                # A restored graph may never reach the transactions that the old bookmarks wait for.
                self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
                self.driver, self._pid = self._open()
                old.close()
