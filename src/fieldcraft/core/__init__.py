"""Errors, argument checks, files and the cache folder. Nothing here imports Numba."""
