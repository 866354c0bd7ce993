"""This package builds the bundled levels, and generates random ones from a seed."""
