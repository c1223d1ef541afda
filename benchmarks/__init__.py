"""Measurements of speed and quality. docs/figures.md holds the results."""
