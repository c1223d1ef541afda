"""The Neo4j server of a home."""
