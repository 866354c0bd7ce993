"""Spatial analysis, position picking and tactical path costs."""
