"""This package has the spatial analysis, position queries, footwork and tactical path costs."""
