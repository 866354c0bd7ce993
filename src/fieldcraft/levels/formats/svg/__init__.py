"""This package reads SVG drawings. Coordinates are the drawing's user units, and y runs down."""
