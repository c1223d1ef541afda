"""A policy that walks all paths at once."""
