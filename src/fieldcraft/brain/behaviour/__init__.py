"""Behaviours: how a bot's order becomes a velocity, a facing and a target."""
