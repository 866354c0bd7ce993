"""This package reads and checks rule files, and turns them into tables."""
