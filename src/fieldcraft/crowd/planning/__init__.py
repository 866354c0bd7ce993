"""The searches behind a `Crowd`, which share a budget of steps: routes, places to stand, detours and second doors."""
