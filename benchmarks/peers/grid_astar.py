"""pyastar2d and tcod, from the `bench` extra. Each gives a function from two cells (x, y) to the cells between them."""

import math

import numpy as np


def pyastar2d_finder(walkable):
    import pyastar2d

    weights = np.where(walkable.T, 1.0, np.inf).astype(np.float32, order="C")
    return lambda start, goal: pyastar2d.astar_path(weights, start, goal, allow_diagonal=True)


def tcod_finder(walkable):
    import tcod.path

    finder = tcod.path.AStar(np.ascontiguousarray(walkable.T, np.int8), diagonal=math.sqrt(2))
    return lambda start, goal: [start, *finder.get_path(*start, *goal)]
