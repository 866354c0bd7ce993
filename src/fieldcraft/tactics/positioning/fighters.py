"""These rows describe a bot in a fight and its foes, for footwork."""

import numpy as np

from fieldcraft.primitives.tables import row_type
from fieldcraft.tactics.shots import COMBAT_FIELDS

AHEAD = 4.0  # strides
CHOICES, POINTS = 10, 20  # two points for each choice
STAND, TO_PEEK = 0, 9

FIGHTER = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,
    eye_z=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    last_x=np.float64,  # the direction of its last step, which is shorter the longer ago that was
    last_y=np.float64,
    stride=np.float64,
    radius=np.float64,
    range=np.float64,  # of its longest weapon
    best_range=np.float64,  # within which its shots count `best_power` times
    best_power=np.float64,
    wounds=np.float64,
    face=np.int32,  # of the walking mesh
    target=np.int32,  # a foe, or NONE
    ready=np.bool_,
    weakest=np.bool_,
    crouches=np.bool_,  # a result: it does best to crouch where it stands
    **COMBAT_FIELDS,
    # Scratch: its allies' number and middle.
    allies=np.int32,
    allies_x=np.float64,
    allies_y=np.float64,
    # Scratch: the end of each step, and then the points ahead.
    reach=(np.float64, CHOICES),
    xs=(np.float64, POINTS),
    ys=(np.float64, POINTS),
    offence=(np.float64, POINTS),
    danger=(np.float64, POINTS),
    crowding=(np.float64, POINTS),
    mark=(np.int64, POINTS),
    score=(np.float64, POINTS),
    # Scratch, for the foe in hand: the share of its shots that reach each point, and of those from there that reach it.
    incoming=(np.float64, POINTS),
    outgoing=(np.float64, POINTS),
    apart=(np.float64, POINTS),
)
FOE = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,
    eye_z=np.float64,
    range=np.float64,
    threat=np.float64,  # what its shots count for
    worth=np.float64,  # what a shot at it counts for
    wounds=np.float64,
    facing_x=np.float64,  # zero if it is not known
    facing_y=np.float64,
    reloads=np.bool_,
    face=np.int32,  # its `eye_face`; NONE for a row that is not in use
    # Its sight of the ground round the fighter in hand.
    matters=np.bool_,
    blocker=np.int32,  # the triangle that last stopped one of its rays
    across_x=np.float64,  # at right angles to its line to the fighter, in that distance for each stride
    across_y=np.float64,
    sees=(np.float64, 5),  # how far, along each ray
    # Its shadow lines to the right and to the left: their directions, and how far along each the corner is.
    line_x=(np.float64, 2),
    line_y=(np.float64, 2),
    corner=(np.float64, 2),
)
