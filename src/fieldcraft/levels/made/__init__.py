"""The levels that come with Fieldcraft, and the generator of more."""
