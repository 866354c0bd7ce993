"""Builds the navmeshes of a scene from a triangle soup, by way of voxels, as Recast does (Mononen, 2009)."""
