"""Replays and reports as self-contained HTML."""
