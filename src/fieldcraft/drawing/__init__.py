"""This package draws polygons, lines, points and labels as SVG or PNG pictures."""
