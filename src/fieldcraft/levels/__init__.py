"""This package holds the `Level`, a reader for each file format, and the bundled and generated levels."""
