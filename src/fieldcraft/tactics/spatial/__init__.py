"""The spatial analysis: making it, keeping it, and the tables that it comes in."""
