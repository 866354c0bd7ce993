"""`Squad` hosts the brain in a game of the user's own, as `Match` does in ours."""
