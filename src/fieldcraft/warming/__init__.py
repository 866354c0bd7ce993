"""Compiles the kernels ahead of time: for a game, for a cluster, or for a frozen program to carry."""
