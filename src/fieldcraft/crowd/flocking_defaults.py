"""The flocking methods and default weights stand apart from the kernels, so that settings load without Numba."""

METHODS = ("none", "deflect", "particles")
ATTRACTION, REPULSION, ALIGNMENT = 0.19, 0.2, 0.04  # from `fieldcraft tune --flocking`
