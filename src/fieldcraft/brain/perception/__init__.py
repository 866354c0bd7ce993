"""Perception: how what is true becomes what a team knows. Nothing else in the brain is shown the truth."""
