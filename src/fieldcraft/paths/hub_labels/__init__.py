"""This package answers shortest-path queries from baked hub labels on the visibility graph."""
