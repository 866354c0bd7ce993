"""Measurements beside real peers. From the repository's root, `python -m benchmarks` runs them all."""
