"""The game: a `Match`, its settings, and the kernels of its tick."""
