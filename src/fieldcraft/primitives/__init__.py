"""What every kernel builds on: plane geometry, record arrays, a priority queue and random numbers."""
