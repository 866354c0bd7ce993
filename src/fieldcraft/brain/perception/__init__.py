"""Perception turns what is true into what a team knows. Nothing else in the brain is shown the truth."""
