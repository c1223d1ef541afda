"""Substitutes, complements and recommendations from a Neo4j graph, each with a path of facts."""
