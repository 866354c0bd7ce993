"""Writes examples/manor.ldtk, the map of the tutorial on guards. It has only the keys that Fieldcraft reads.

python scripts/example_map.py
"""

import json
from pathlib import Path

OUT = Path(__file__).resolve().parents[1] / "examples" / "manor.ldtk"
CELL = 16
VALUES = {"#": ("walls", "#40444C"), "~": ("water", "#5B9BD5"), "=": ("low_wall", "#D9B44A")}
PLAN = """
########################################
#.........#............................#
#.........#............................#
#...##....#....##......##......##......#
#...##.........##......##......##......#
#......................................#
#.........#............................#
#.........#######..###########..########
#..~~~~...#...........#................#
#..~~~~...#...........#................#
#..~~~~...#...====....#.....#######....#
#..~~~~...#.................#.....#....#
#.........#.......................#....#
#.........#...====....#...........#....#
#...====..#...........#.....#.....#....#
#.........#...........#.....#######....#
#.....................#................#
#.....................#................#
#.........#...........#................#
########################################
"""
ROWS = PLAN.split()


def entity(kind, column, row, rows=1, **fields):
    listed = [{"__identifier": name, "__value": value} for name, value in fields.items()]
    box = {"px": [CELL * column, CELL * row], "__pivot": [0, 0], "width": CELL, "height": CELL * rows}
    return {"__identifier": kind, "iid": f"{kind}-{column}-{row}", **box, "fieldInstances": listed}


def guard(name, *patrol):
    return entity("Guard", *patrol[0], Name=name, Patrol=[{"cx": column, "cy": row} for column, row in patrol])


def layer(name, kind, uid, **content):
    grid = {"__cWid": len(ROWS[0]), "__cHei": len(ROWS), "__gridSize": CELL}
    return {"__identifier": name, "__type": kind, "layerDefUid": uid, **grid, **content}


def main():
    entities = [
        guard("ann", (13, 5), (36, 5), (36, 1), (13, 1)),
        guard("bob", (25, 8), (37, 8), (37, 17), (25, 17)),
        entity("Thief", 2, 17),
        entity("Gold", 32, 12),
        entity("Door", 28, 12, rows=2, Name="vault"),
    ]
    cells = ["".join(VALUES).find(sign) + 1 for row in ROWS for sign in row]
    layers = [
        layer("Entities", "Entities", 2, entityInstances=entities),
        layer("Ground", "IntGrid", 1, intGridCsv=cells),
    ]
    level = {"identifier": "Manor", "pxWid": CELL * len(ROWS[0]), "pxHei": CELL * len(ROWS), "layerInstances": layers}
    values = [{"value": k, "identifier": name, "color": colour} for k, (name, colour) in enumerate(VALUES.values(), 1)]
    project = {"jsonVersion": "1.5.3", "defs": {"layers": [{"uid": 1, "intGridValues": values}]}, "levels": [level]}
    OUT.write_text(json.dumps(project) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
