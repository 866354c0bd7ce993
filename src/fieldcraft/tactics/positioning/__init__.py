"""This package chooses where to be: a position within a walk, or the next step in a fight."""
