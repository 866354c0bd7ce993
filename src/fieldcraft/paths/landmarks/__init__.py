"""This package gives the unbaked search a better estimate than the straight line: landmarks."""
