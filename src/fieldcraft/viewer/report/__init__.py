"""The level report: the spatial analysis, a batch of matches, and what they say about fairness."""
