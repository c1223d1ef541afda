"""Vectors and derived relations, fitted on a snapshot."""
