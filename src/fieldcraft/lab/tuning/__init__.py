"""CMA-ES over the parameters of a team, or over the flocking weights."""
