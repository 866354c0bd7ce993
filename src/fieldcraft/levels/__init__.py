"""Levels as polygons: the `Level`, one reader a format, the generator and the bundled levels."""
