"""The planners that games commonly use, to measure the others against: along mesh edges, and on a grid."""
