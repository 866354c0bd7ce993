"""What a `Crowd` adds to each step of the shared kernels: goals, lanes, formations and limits on motion."""
