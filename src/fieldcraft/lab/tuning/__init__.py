"""Tunes the parameters of a team, or the flocking weights, by CMA-ES."""
