"""The kernels with which a team decides. They read its `View` and the map, and nothing else."""
