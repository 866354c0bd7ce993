"""A shorter way through Numba's compiler, for code that keeps to the kernels' rules. It uses Numba's internals."""
