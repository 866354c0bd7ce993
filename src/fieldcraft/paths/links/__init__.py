"""Routes that take off-mesh links: which links an agent has, and the search over their ends."""
