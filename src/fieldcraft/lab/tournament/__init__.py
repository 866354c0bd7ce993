"""Runs round-robin tournaments, from reading the entries to writing the standings."""
