"""This package builds triangle navmeshes, carves obstacles into them, and answers point, ray and visibility queries."""
