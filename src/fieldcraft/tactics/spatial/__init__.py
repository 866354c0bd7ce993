"""This package makes the spatial analysis, keeps it on disk, and defines its tables."""
