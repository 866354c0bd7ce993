"""The compiled tick and its stages."""
