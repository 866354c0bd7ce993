"""This package holds what all kernels use: plane geometry, record arrays, a priority queue and random numbers."""
