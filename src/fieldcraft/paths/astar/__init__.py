"""This package holds the A* planners that games commonly use, along mesh edges and on a grid."""
