"""Builds the bundled levels: keep, quarry and marsh."""

from collections.abc import Callable

from shapely import box

from fieldcraft.levels.generation.layout import SymmetricLayout, bevelled, hollow, ring, square
from fieldcraft.levels.level import Level


def keep() -> Level:
    """A moated keep. Each side has a bridge to a gate, a barracks that leads to a ford, and a muddy orchard."""
    half = SymmetricLayout(base=(-43, 0))
    half.floor = [ring(0, -30, -38, -30, -48, -20, -48, 20, -38, 30, 0, 30)]
    gate = box(-11, 2, -9.5, 6)
    half.doors = [("west gate", "east gate", gate)]
    courtyard = hollow(-49, -11, -34, 11, box(-35, -2, -34, 2), box(-44, -11, -40, 11))
    barracks = hollow(-35, 19, -14, 31, box(-35, 22, -34, 25.5), box(-23, 19, -19.5, 20), box(-15, 25, -14, 28.5))
    half.walls = [
        courtyard,
        box(-29.5, -4, -28, 4),  # screens the courtyard's gate
        barracks,
        box(-26, 20, -25, 26.5),
        # The keep: curtain walls, towers, and pillars round the flag.
        box(-11, -11, -9.5, 11).difference(gate),
        box(-11, 9.5, 11, 11).difference(box(-5.5, 9.5, -2, 11)),
        bevelled(-12.75, 7.75, -7.75, 12.75, 1.5),
        bevelled(-12.75, -12.75, -7.75, -7.75, 1.5),
        square(-4.25, 4.25, 1.5),
        square(-4.25, -4.25, 1.5),
        # Cover in the open.
        ring(-29, 11, -24.5, 11, -24.5, 12, -28, 12, -28, 15, -29, 15),
        square(-25, -10, 2),
        square(-41, 17, 2),
        box(-8, 23.5, -6.5, 27),
        ring(-38, -16, -32, -16, -32, -21, -33, -21, -33, -17, -38, -17),
        *(bevelled(x - 1, y - 1, x + 1, y + 1, 0.625) for x, y in [(-27, -24), (-22, -18.5), (-18, -25), (-10, -23.5)]),
    ]
    moat = bevelled(-19.5, -19.5, 19.5, 19.5, 6).difference(bevelled(-16, -16, 16, 16, 4))
    ford = box(-7, 16, 1, 19.5)
    half.pits = [moat.intersection(box(-20, -20, 0, 20)).difference(box(-20, 2, -15, 6) | ford | box(-1, -20, 7, -15))]
    half.terrain = {
        1.5: [ring(-30, -28, -31, -22, -27, -16, -22, -15, -15, -21, -7, -21.5, -5, -25, -9, -28.5, -20, -29)],
        2.0: [ford],
    }
    return half.level("keep", 96, 60)


def quarry() -> Level:
    """The flag on a spur between flooded cuts, reached through the cutting shed or over the scree."""
    half = SymmetricLayout(base=(-45, 4), mirrored=True)
    half.floor = [
        ring(
            *(0, -32, -12, -32, -20, -29, -31, -30.5, -41, -24, -44, -14, -50, -8, -52, 3, -50, 13),
            *(-43, 19, -40, 26, -30, 30, -17, 29, -12, 32, 0, 32),
        )
    ]
    shed = hollow(-11, 16, 11, 27, box(-11, 21.5, -10, 25), box(-2, 16, 2, 17))
    half.walls = [
        ring(-38, -3, -34.5, -4.5, -32, 0, -32.5, 8, -36, 11.5, -38.5, 7),  # hides the base
        shed.intersection(box(-12, 0, 0, 32)),
        box(-6.5, 19.5, -5, 23),
        box(-0.5, 27, 0, 32),
        # Cut blocks, waiting to be carted off.
        box(-33, 19, -29, 21),
        box(-26, 22.5, -24, 26),
        box(-23, 15, -18, 17),
        box(-18.5, 22, -16.5, 24),
        box(-27, 2, -25, 6),
        box(-5, 1.5, -3.5, 4.5),
        box(-1.5, -6.5, 0, -5),
        # Spoil heaps.
        ring(-36, -15, -32, -18.5, -28, -16.5, -27.5, -12.5, -32, -10.5),
        ring(-23, -23, -18.5, -24.5, -15.5, -21.5, -18, -18.5, -22, -19),
        ring(0, -25.5, -4.5, -24.5, -6, -21, -3, -18.5, 0, -19),
    ]
    half.pits = [
        ring(-21, 0, -22, 6, -18, 11, -10, 12.5, -3, 12, -2.5, 8.5, -7.5, 7, -9.5, 3, -9.5, -1.5, -15, -2.5),
        ring(-22, -4.5, -15, -6.5, -9, -5.5, -6, -8.5, -2.5, -10, -3, -14, -11, -15.5, -19, -13, -23.5, -9),
    ]
    half.terrain = {
        1.5: [ring(-38, -18, -31, -25, -21, -27, -11, -25, -9, -19.5, -14, -16.5, -24, -14.5, -29, -8, -36, -10)],
        2.5: [ring(-22, -4.5, -15, -6.5, -9, -5.5, -9.5, -1.5, -15, -2.5, -21, 0)],
    }
    return half.level("quarry", 104, 64)


def marsh() -> Level:
    """A ruined chapel in a bog. The dry ways wind and the straight ones are slow; ponds hide nobody."""
    half = SymmetricLayout(base=(-37, -12))
    half.floor = [
        ring(0, -30, -13, -32, -28, -29, -39, -25, -44, -15, -43, -2, -44, 11, -38, 24, -25, 30, -11, 29, 0, 30)
    ]
    half.walls = [
        ring(-38, -4.5, -31, -4.5, -29.5, -6, -29.5, -14, -30.5, -14, -30.5, -6.5, -31.5, -5.5, -38, -5.5),  # palisade
        ring(-34, -19, -30.5, -18, -30.25, -19, -33.75, -20),
        # The chapel.
        ring(-8, -1, -8, 6, -1, 6, -1, 5, -7, 5, -7, -1),
        box(-8, -6, -3, -5),
        # Huts.
        hollow(-35, 10, -26, 18, box(-32.5, 10, -29.5, 11), box(-27, 13, -26, 16)),
        hollow(-16, -27, -7, -20, box(-16, -25, -15, -22), box(-11.5, -21, -8.5, -20)),
        # Thickets.
        ring(-22, -8, -19, -10.5, -16, -8.5, -17, -5, -20.5, -4.5),
        ring(-17, 9, -14, 8, -12, 11, -14, 13.5, -17, 12.5),
        ring(-20, 22, -17, 21, -15.5, 24, -18.5, 25.5),
        ring(-25, -22, -22.5, -23.5, -20.5, -21, -23, -19),
        ring(-3, 14, 0, 13, 1.5, 15.5, -1.5, 17),
    ]
    half.pits = [
        ring(-31, 2, -27, -0.5, -21, 0.5, -18.5, 3, -21, 6, -27, 6),
        ring(-14, -14.5, -9, -16, -5, -14, -5.5, -11, -10, -10, -13.5, -11.5),
        ring(-11, 19, -7, 17.5, -4.5, 20.5, -6, 24, -10.5, 23.5),
    ]
    half.terrain = {
        1.75: [
            ring(
                *(-36, 2, -30, -2.5, -25, -3, -24, -11, -19, -17.5, -8, -18, -2.5, -15),
                *(-3, -9, -11, -7, -12, 1, -16, 6.5, -23, 8.5, -32, 7),
            ),
            ring(-23, 19, -19, 16.5, -10, 14.5, -4, 17.5, -2, 24, -8, 27, -16, 27.5, -23, 25),
        ],
        3.0: [ring(-23, 0.75, -21.5, -3, -17, -5, -16, -8.5, -13.5, -11.5, -10, -10, -13, -6.5, -14.5, 0, -18.5, 3)],
    }
    return half.level("marsh", 88, 64)


BUNDLED: dict[str, Callable[[], Level]] = {"keep": keep, "quarry": quarry, "marsh": marsh}
# The package `scenes` builds each of these, in the module of its name.
BUNDLED_SCENES = {
    "foundry": "A casting hall in 3D. The flag is on a bridge between a gallery and a loft, with drops and teleporters."
}
