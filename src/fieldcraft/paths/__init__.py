"""Finding the way: the `Navigator`, its planners and its spatial queries."""
