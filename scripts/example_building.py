"""Writes examples/building.glb, the house of the tutorial on 3D paths.

python scripts/example_building.py
"""

from pathlib import Path

import numpy as np
import trimesh

OUT = Path(__file__).resolve().parents[1] / "examples" / "building.glb"
STOREY, THICK, STEPS = 3.0, 0.2, 15
WEST, EAST, NORTH, SOUTH = 4, 28, 4, 18
PLACES = {"gate": (34, 0, 2), "desk": (8, 3, 15), "mast": (25, 6, 15)}
PLACES |= {"ladder start": (3, 0, 11), "ladder end": (5, 6, 11)}


def box(x0, x1, y0, y1, z0, z1):
    """With y up, as in glTF. North is along -z, and the yard's north-west corner is the origin."""
    return trimesh.creation.box(bounds=[(x0, y0, z0), (x1, y1, z1)])


def floor(y, x0, x1, z0, z1):
    return box(x0, x1, y - THICK, y, z0, z1)


def wall(y, x0, x1, z0, z1, doorway=None, height=STOREY - THICK):
    """Along x or along z. A doorway runs between two values of that coordinate."""
    along_x = z0 == z1
    start, end = (x0, x1) if along_x else (z0, z1)
    pieces = [(start, end, 0)] if doorway is None else [(start, doorway[0], 0), (*doorway, 2.3), (doorway[1], end, 0)]
    for a, b, foot in pieces:
        yield (
            box(a, b, y + foot, y + height, z0, z0 + THICK)
            if along_x
            else box(x0, x0 + THICK, y + foot, y + height, a, b)
        )


def outer_walls(y, front=None, side=None, height=STOREY - THICK):
    yield from wall(y, WEST, EAST, NORTH, NORTH, front, height)
    yield from wall(y, WEST, EAST, SOUTH - THICK, SOUTH - THICK, None, height)
    yield from wall(y, WEST, WEST, NORTH, SOUTH, None, height)
    yield from wall(y, EAST - THICK, EAST - THICK, NORTH, SOUTH, side, height)


def stairs(y, x0, x1, z0, z1):
    """They rise from x0 to x1."""
    x = np.linspace(x0, x1, STEPS + 1)
    for k, top in enumerate(np.linspace(y, y + STOREY, STEPS + 1)[1:]):
        yield box(*sorted(x[k : k + 2]), top - 2 * THICK, top, z0, z1)


def floor_round_stairs(y, z0, z1):
    """With a well from x = 14 to 20, against the wall at z0 or z1."""
    rest = (z1, SOUTH) if z0 == NORTH else (NORTH, z0)
    return [floor(y, WEST, 14, NORTH, SOUTH), floor(y, 20, EAST, NORTH, SOUTH), floor(y, 14, 20, *rest)]


def parts():
    walls = [*outer_walls(0, front=(22, 24)), *outer_walls(3, side=(10, 12)), *outer_walls(6, height=1.1)]
    walls += [*wall(0, 11, 11, NORTH, SOUTH, (6, 8)), *wall(0, 11, EAST, 11, 11, (12, 14))]
    walls += [*wall(3, 11, 11, NORTH, SOUTH, (8, 10)), *wall(3, WEST, 11, 12, 12, (5, 7))]
    return {
        "yard": [floor(0, 0, 36, 0, 22)],
        "pond": [box(29, 34, 0, 0.05, 16, 20)],
        "floors": [*floor_round_stairs(3, 15.5, SOUTH), *floor_round_stairs(6, NORTH, 6.5)],
        "balcony": [floor(3, EAST, 31, 8, 14)],
        "stairs": [*stairs(0, 14, 20, 15.5, SOUTH - THICK), *stairs(3, 20, 14, NORTH + THICK, 6.5)],
        "walls": walls,
        "front door": [box(22, 24, 0, 2.3, NORTH, NORTH + THICK)],
    }


def main():
    scene = trimesh.Scene()
    for name, boxes in parts().items():
        scene.add_geometry(trimesh.util.concatenate(boxes), node_name=name, geom_name=name)
    for name, place in PLACES.items():
        scene.graph.update(name, translation=place)
    OUT.write_bytes(scene.export(file_type="glb"))


if __name__ == "__main__":
    main()
