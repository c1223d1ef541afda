"""The Neo4j server of a home."""

from kinpath.server.address import Address
from kinpath.server.lifecycle import Server

__all__ = ["Address", "Server"]
