"""The level report joins the spatial analysis to a batch of matches, and says whether the level is fair."""
