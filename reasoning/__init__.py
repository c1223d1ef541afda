"""Reasoners that walk the graph."""
