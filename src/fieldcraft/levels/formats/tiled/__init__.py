"""This package reads Tiled maps, as XML or JSON. Coordinates are those of Tiled's objects: pixels, with y down."""
