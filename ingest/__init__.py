"""Loaders that yield three tables, and the writer that stores them."""
