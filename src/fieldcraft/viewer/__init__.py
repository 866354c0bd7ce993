"""Shows replays and reports as self-contained HTML pages."""
