"""This package holds the compiled tick and its stages."""
