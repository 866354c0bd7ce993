"""Compiles kernels with Numba. No other package imports Numba, and only `compiler` uses its internals."""
