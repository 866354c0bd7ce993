"""This package records what happened in a match, and reads and writes the file that holds it."""
