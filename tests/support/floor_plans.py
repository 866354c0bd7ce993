"""Small levels whose analysis is known beforehand."""

import shapely
from shapely import affinity, box

import fieldcraft as fc


def wall_with_doors(x, height, doors, thickness=1.0):
    """A wall from y = 0 up, centred on x, with a gap for each (y, width)."""
    gaps = [box(x - thickness, y - width / 2, x + thickness, y + width / 2) for y, width in doors]
    return box(x - thickness / 2, 0, x + thickness / 2, height).difference(shapely.union_all(gaps))


def two_rooms(doors=((10, 2),), thickness=1.0, **markers):
    return fc.Level(box(0, 0, 40, 20), [wall_with_doors(20, 20, doors, thickness)], **markers)


def screen(**markers):
    """A wall across the middle of a field. The straight way from (5, 14) to (55, 14) is in full view of (30, 3)."""
    return fc.Level(box(0, 0, 60, 30), [box(12, 16, 48, 17)], **markers)


def moved(level, degrees=0.0, factor=1.0, shift=(0.0, 0.0)):
    """The level turned about the origin, enlarged and shifted, and a function that does the same to a point."""

    def move(shape):
        turned = affinity.rotate(shape, degrees, origin=(0, 0))
        return affinity.translate(affinity.scale(turned, factor, factor, origin=(0, 0)), *shift)

    return fc.Level(move(level.floor), move(level.walls), scale=factor), lambda p: move(shapely.Point(p)).coords[0]
