"""This package runs teams that are written in Python."""
