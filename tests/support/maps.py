"""One lopsided level, written out in every format without the help of our own writers."""

import base64
import gzip
import io
import json
import math
import tempfile
import zlib
from pathlib import Path

import numpy as np
import shapely
import zstandard
from PIL import Image

WIDTH, HEIGHT = 24, 16
WALLS = [(6, 0, 8, 10), (14, 4, 20, 6), (14, 6, 16, 13)]
WALKABLE = shapely.box(0, 0, WIDTH, HEIGHT).difference(shapely.union_all([shapely.box(*wall) for wall in WALLS]))
START, GOAL = (2, 2), (18, 2)
LENGTH = math.hypot(4, 8) + 2 + math.hypot(6, 6) + math.hypot(4, 2)
FREE = shapely.contains_xy(WALKABLE, *np.meshgrid(np.arange(WIDTH) + 0.5, np.arange(HEIGHT) + 0.5))


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def feature(shape, **properties):
    return {"type": "Feature", "properties": properties, "geometry": shapely.geometry.mapping(shape)}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members}, indent=1)


def packed(tiles, compression):
    raw = np.asarray(tiles, "<u4").tobytes()
    squeeze = {
        "": bytes,
        "zlib": zlib.compress,
        "gzip": lambda data: gzip.compress(data, mtime=0),
        "zstd": zstandard.compress,
    }
    return base64.b64encode(squeeze[compression](raw)).decode()


def tile_layer(name, tiles, extra=""):
    rows = ",\n".join(",".join(map(str, row)) for row in np.asarray(tiles, np.int64).tolist())
    size = f'width="{len(tiles[0])}" height="{len(tiles)}"'
    return f'<layer name="{name}" {size} {extra}>\n<data encoding="csv">\n{rows}\n</data>\n</layer>\n'


def tmx(*parts, size=(WIDTH, HEIGHT), tile=(1, 1), extra='orientation="orthogonal"'):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<map {extra} width="{size[0]}" height="{size[1]}" '
        f'tilewidth="{tile[0]}" tileheight="{tile[1]}">\n{"".join(parts)}</map>\n'
    )


def dia_object(kind, colour=None, meta=None, **attributes):
    def values(value):
        if isinstance(value, list):
            return "".join(f'<dia:point val="{x},{y}"/>' for x, y in value)
        if isinstance(value, bool):
            return f'<dia:boolean val="{str(value).lower()}"/>'
        return f'<dia:{"color" if isinstance(value, str) else "real"} val="{value}"/>'

    parts = {name: values(value) for name, value in attributes.items()}
    if colour:
        parts["inner_color"] = f'<dia:color val="{colour}"/>'
    if meta:
        entries = "".join(
            f'<dia:attribute name="{k}"><dia:string>#{v}#</dia:string></dia:attribute>' for k, v in meta.items()
        )
        parts["meta"] = f'<dia:composite type="dict">{entries}</dia:composite>'
    body = "".join(f'<dia:attribute name="{name}">{part}</dia:attribute>\n' for name, part in parts.items())
    return f'<dia:object type="Standard - {kind}" version="0" id="O{zlib.crc32(body.encode())}">\n{body}</dia:object>\n'


def dia_box(x0, y0, x1, y1, kind="Box", **more):
    return dia_object(kind, elem_corner=[(x0, y0)], elem_width=x1 - x0, elem_height=y1 - y0, **more)


def dia(**layers):
    body = "".join(
        f'<dia:layer name="{name}" visible="true">\n{"".join(parts)}</dia:layer>\n' for name, parts in layers.items()
    )
    return (
        f'<?xml version="1.0"?>\n<dia:diagram xmlns:dia="http://www.lysator.liu.se/~alla/dia/">\n{body}</dia:diagram>\n'
    )


def svg(body, page=f'width="240mm" height="160mm" viewBox="0 0 {WIDTH} {HEIGHT}"'):
    return (
        '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"\n'
        f' xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" {page}>\n{body}\n</svg>\n'
    )


def image(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def ldtk_layer(name, kind="IntGrid", cells=((0,),), size=1, uid=1, **more):
    layer = {"__identifier": name, "__type": kind, "__cWid": len(cells[0]), "__cHei": len(cells), "__gridSize": size}
    values = np.ravel(cells).astype(int).tolist() if kind == "IntGrid" else []
    return layer | {"__pxTotalOffsetX": 0, "__pxTotalOffsetY": 0, "layerDefUid": uid, "intGridCsv": values} | more


def ldtk_entity(kind, x, y, width=1, height=1, pivot=(0, 0), iid="e", **fields):
    listed = [{"__identifier": key, "__value": value} for key, value in fields.items()]
    entity = {"__identifier": kind, "iid": iid, "px": [x, y], "__pivot": pivot, "width": width, "height": height}
    return entity | {"fieldInstances": listed}


def ldtk_level(*layers, name="One", size=(WIDTH, HEIGHT), **more):
    return {"identifier": name, "pxWid": size[0], "pxHei": size[1], "layerInstances": layers} | more


def ldtk(*levels, values=("walls",), defs=None, **more):
    named = [{"value": i, "identifier": name, "color": f"#FF000{i}"} for i, name in enumerate(values, 1)]
    defs = {"layers": [{"uid": 1, "intGridValues": named}]} | (defs or {})
    return json.dumps({"jsonVersion": "1.5.3", "defs": defs, "levels": levels} | more, indent=1)


def _samples():
    rects = "\n".join(f'<rect x="{a}" y="{b}" width="{c - a}" height="{d - b}"/>' for a, b, c, d in WALLS)
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(WALKABLE))
    corners = [point for triangle in triangles for point in triangle.exterior.coords[:3]]
    points = sorted(set(corners))
    faces = np.reshape([points.index(corner) + 1 for corner in corners], (-1, 3)).tolist()

    def across(face, i):
        return next(
            (n for n, other in enumerate(faces, 1) if other != face and {face[i - 1], face[i]} <= set(other)), 0
        )

    layer = {"type": "tilelayer", "name": "Collision", "width": WIDTH, "height": HEIGHT, "encoding": "base64"}
    tiled = {
        "type": "map",
        "orientation": "orthogonal",
        "width": WIDTH,
        "height": HEIGHT,
        "tilewidth": 1,
        "tileheight": 1,
    }
    boxes = [{"id": 1, "x": a, "y": b, "width": c - a, "height": d - b} for a, b, c, d in WALLS]
    diagram = dia(Floor=[dia_box(0, 0, WIDTH, HEIGHT)], Walls=[dia_box(*wall) for wall in WALLS])
    hero = ldtk_layer("Things", "Entities", entityInstances=[ldtk_entity("Hero", 2, 2, goal={"cx": 1, "cy": 2})])
    art = ldtk_layer("Floor", "Tiles", FREE, gridTiles=[{"px": [1, 1], "t": 3}])
    world = ldtk_level(hero, ldtk_layer("Grid", cells=~FREE), art)
    shades = FREE.astype(np.uint8) * 254
    return {
        "native.geojson": collection(
            feature(shapely.box(0, 0, WIDTH, HEIGHT), kind="floor"),
            *(feature(shapely.box(*wall), kind="wall") for wall in WALLS),
        ),
        "foreign.json": collection(feature(WALKABLE)),
        "grid.map": f"type octile\nheight {HEIGHT}\nwidth {WIDTH}\nmap\n"
        + "".join("".join(row) + "\n" for row in np.where(FREE, ".", "@")),
        "faces.mesh": f"mesh\n3\n{len(points)} {len(faces)}\n"
        + "".join(f"{x} {y}\n" for x, y in points)
        + "".join(f"1 3 {' '.join(map(str, face + [across(face, i) for i in range(3)]))}\n" for face in faces),
        "faces.obj": "".join(f"v {x} 0 {y}\n" for x, y in points) + "".join(f"f {a} {b} {c}\n" for a, b, c in faces),
        "tiles.tmx": tmx('<tileset firstgid="1" source="stone.tsx"/>\n', tile_layer("walls", ~FREE)),
        "tiles.tmj": json.dumps(
            tiled | {"layers": [layer | {"compression": "zlib", "data": packed(~FREE, "zlib")}]}, indent=1
        ),
        "objects.json": json.dumps(
            tiled | {"layers": [{"type": "objectgroup", "name": "OBSTACLES", "objects": boxes}]}, indent=1
        ),
        "world.ldtk": ldtk(world),
        "apart.ldtk": ldtk(world | {"layerInstances": None, "externalRelPath": "apart/One.ldtkl"}),
        "plain.dia": diagram,
        "packed.dia": gzip.compress(diagram.encode(), mtime=0),
        "drawing.svg": svg(f'<g inkscape:groupmode="layer" inkscape:label="Walls" id="layer1">\n{rects}\n</g>'),
        "picture.png": image(shades),
        "robot.yaml": "image: scan.pgm\nresolution: 1.0\norigin: [0.0, 0.0, 0.0]\nnegate: 0\nfree_thresh: 0.196\n",
    }, {
        "stone.tsx": '<tileset name="stone" tilewidth="1" tileheight="1"/>',
        "apart/One.ldtkl": json.dumps(world),
        "scan.pgm": image(shades[::-1], "PPM"),
    }


SAMPLES, COMPANIONS = _samples()


def sample(folder, name, content=None):
    """Write one sample, or `content` under its name, beside the files that it refers to."""
    for other, text in COMPANIONS.items():
        write(folder, other, text)
    return write(folder, name, SAMPLES[name] if content is None else content)


def saved(level):
    """All that a level holds but its name, as its own file gives it."""
    with tempfile.TemporaryDirectory() as folder:
        level.save(path := Path(folder, "level.geojson"))
        return json.loads(path.read_bytes()) | {"name": None}
