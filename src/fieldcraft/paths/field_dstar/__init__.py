"""Field D*: a cost-to-goal field on the vertices of a weighted mesh, and the routes that run down it."""
