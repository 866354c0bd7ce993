"""Agents that follow routes, flock and avoid each other. The game moves its bots with the same kernels."""
