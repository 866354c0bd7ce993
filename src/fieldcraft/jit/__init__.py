"""Compiling kernels with Numba. Every use of Numba's internals is in this package."""
