"""Rule files: reading, checking and turning them into tables."""
