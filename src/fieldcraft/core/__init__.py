"""The kernel decorators, plane geometry, random numbers, errors and files."""
