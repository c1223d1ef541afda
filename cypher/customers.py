"""Remove one customer, and their part in the derived relations."""

from kinpath.cypher.database import Database, quoted
from kinpath.schema import CO_CHOSEN, Relation


def _pairs(interaction: Relation) -> str:
    chose = quoted(interaction.type)
    return f"MATCH (u)-[:{chose}]->(a:Item)-[r:CO_CHOSEN]->(b:Item) WHERE EXISTS {{ (u)-[:{chose}]->(b) }}"


def resting_on(database: Database, interaction: Relation, id: str) -> list[tuple[str, str, str]]:
    """The CO_CHOSEN facts that no other user stands behind, as (type, head id, tail id)."""
    query = f"MATCH (u:User {{id: $id}}) {_pairs(interaction)} AND r.users <= 1 RETURN a.id AS head, b.id AS tail"
    return [(CO_CHOSEN.type, row["head"], row["tail"]) for row in database.read(query, id=id)]


def delete_user(database: Database, interaction: Relation, id: str) -> None:
    query = f"""MATCH (u:User {{id: $id}}) WHERE u.kinpath
        CALL (u) {{ {_pairs(interaction)} SET r.users = r.users - 1 WITH r WHERE r.users <= 0 DELETE r }}
        DETACH DELETE u"""
    database.write(query, id=id)
