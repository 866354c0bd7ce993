"""This package finds paths: it holds the `Navigator` and its planners."""
