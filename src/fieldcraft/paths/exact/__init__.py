"""True shortest paths: by a search that needs no preparation, or from a baked index."""
