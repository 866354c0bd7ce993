"""What happened in a match, and the file that holds it."""
