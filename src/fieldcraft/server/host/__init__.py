"""People play against the bots in a browser. `viewer/web/live/` holds the page."""
