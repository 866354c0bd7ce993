"""Measurements beside real peers. Run each from the repository's root: `python -m benchmarks.NAME`."""
