"""Crowds follow routes, flock and avoid each other. A match moves its bots with the same kernels."""
