"""Gives the size and the powers of Quake III's player, in the map's units and in seconds."""

METRE = 32.0  # which makes the player 1.75 m tall
HEIGHT = 56.0
HALF_WIDTH = 15.0
ORIGIN = 24.0  # above the feet
STEP = 18.0
SLOPE = 45.6  # degrees: ground whose normal has a z of 0.7 or more
JUMP = 60.0  # a jump rises 45, and the player steps up at the top of it
LEAP = 208.0  # the widest gap that a running jump clears
GRAVITY = 800.0

# A match's defaults. Markers are placed for this radius, and a link's cost is its time at this speed.
BOT_RADIUS = 0.4 * METRE
BOT_SPEED = 5.0 * METRE
