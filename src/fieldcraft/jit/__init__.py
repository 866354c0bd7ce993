"""Compiles kernels with Numba. No other package imports Numba, and only `compiler` uses its internals."""

from numba.core import event

from fieldcraft.jit.progress import CompileProgress

event.register("numba:compile", CompileProgress())
