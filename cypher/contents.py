"""Whether a database holds anything that its user would miss."""

from kinpath.cypher.database import Database


def holds_data(database: Database) -> bool:
    return bool(database.read("MATCH (n) WHERE NOT n:Kinpath RETURN 1 AS found LIMIT 1"))
