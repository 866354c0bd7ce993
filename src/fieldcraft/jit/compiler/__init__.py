"""A shorter way through Numba's compiler, for code that keeps to the kernels' rules.

It reaches deep into Numba, so `fieldcraft.jit.decorators` uses it only on the versions that it was tested with.
"""
