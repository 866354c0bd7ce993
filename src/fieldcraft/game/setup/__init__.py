"""This package makes a match ready: the arena and its markers, the opening state, and the scratch."""
