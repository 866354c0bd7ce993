"""Tournaments, tuning and experiments."""
