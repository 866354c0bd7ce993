"""This package is our own game: a `Match`, its set-up, and the kernels of its tick."""
