"""Levels with storeys: `Scene`, and one reader for each format."""
