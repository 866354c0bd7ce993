"""Behaviours turn a bot's order into a velocity, a facing and a target."""
