"""Writes and reads a built scene (.scene): a ZIP archive of `scene.json` and NumPy arrays.

Kernels check no index, so the reader checks every one. Layers and meshes are not stored, but made again from the
checked ground.
"""

import dataclasses
import io
import json
import zipfile
from typing import Any

import numpy as np
import shapely

from fieldcraft.core import archives
from fieldcraft.core.checks import MAX_COORDINATE, as_place, as_positive
from fieldcraft.core.errors import FieldcraftError, LevelError
from fieldcraft.core.files import PathLike, read_bytes
from fieldcraft.levels.data import Door, Link
from fieldcraft.levels.level import checked_doors
from fieldcraft.levels.reading.options import as_axis
from fieldcraft.levels.reading.source_file import number
from fieldcraft.navmesh.finished.build import FinishedGround, coarsest_cell, layered
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.navmesh.regions import plan_areas
from fieldcraft.navmesh.voxels.build import MAX_COLUMNS, MAX_FLOORS, BuildSettings, VoxelGround
from fieldcraft.navmesh.voxels.drops import SolidSpans
from fieldcraft.navmesh.voxels.floors import Floors
from fieldcraft.navmesh.voxels.layers import layers_of
from fieldcraft.navmesh.voxels.spans import GRID
from fieldcraft.primitives.tables import Table
from fieldcraft.scenes.assembly import checked_settings
from fieldcraft.scenes.ground import SceneGround
from fieldcraft.scenes.markers import checked_markers
from fieldcraft.scenes.parsed import SceneObject
from fieldcraft.scenes.scene import Scene

FORMAT, VERSION = "fieldcraft-scene", 1

_MOST_BYTES = 2**30  # once unpacked
_HOW_TO_MAKE = "Make one with `fieldcraft convert level.glb level.scene`."


def encode(scene: Scene) -> bytes:
    """The same scene always gives the same bytes."""
    ground = scene._ground
    arrays = {"occluders": ground.occluders, "seeds": ground.seeds, "anchors": ground.anchors}
    header = {
        "format": FORMAT,
        "version": VERSION,
        **{name: getattr(scene, name) for name in ("name", "up", "scale", "bases", "spawns", "flag", "items", "zones")},
        "settings": ground.settings._asdict() | {"slope_cost": ground.slope_cost},
        "links": [dataclasses.asdict(link) for link in scene.links],
        "doors": [
            {"name": door.name, "open": door.open, "foot": scene._door_heights[door.name], "shape": _shape(door.shape)}
            for door in scene.doors
        ],
        "objects": [
            {"name": one.name, "type": one.type, "layer": one.layer, "id": one.id, "points": one.points}
            | {"properties": json.loads(json.dumps(dict(one.properties), default=str), parse_constant=str)}
            for one in scene.objects
        ],
        "explanation": scene._explanation,
    }
    if isinstance(source := ground.source, FinishedGround):
        header["navmesh"] = {"cell": float(source.lengths[0])}
        arrays |= {f"navmesh/{name}": getattr(source, name) for name in ("points", "corners", "z", "costs")}
    else:
        header["grid"], arrays = _fields(source.grid), arrays | _floor_arrays(source)
        if source.solids:
            header["solids"] = _fields(source.solids.grid)
            arrays |= {"solids/count": np.diff(source.solids.starts), "solids/bounds": source.solids.bounds}
    members = {f"{name}.npy": array for name, array in arrays.items()}
    return archives.pack({"scene.json": json.dumps(header).encode(), **members}, level=3)


def _shape(shape: Any) -> Any:
    return shapely.geometry.mapping(shape)


def _fields(grid: Table) -> dict[str, float]:
    return dict(zip(grid.dtype.names or (), grid[0].tolist(), strict=True))


def _floor_arrays(ground: VoxelGround) -> dict[str, Any]:
    """As differences, which compress far better."""
    floors = ground.floors
    onwards = np.where(floors.beside[:, :2] == NONE, 0, floors.beside[:, :2] - np.arange(len(floors.z))[:, None])
    east, north = np.ascontiguousarray(onwards.T, np.int32)
    columns = np.diff(floors.column, prepend=np.int32(0))
    named = {"column": columns, "z": floors.z, "surface": floors.surface, "east": east, "north": north}
    named["ledge"] = floors.is_ledge
    return {f"floors/{name}": array for name, array in named.items()} | {"costs": ground.costs}


def read_scene(path: PathLike) -> Scene:
    try:
        return decode(read_bytes(path))
    except LevelError as error:
        raise LevelError(f"{path}: {error}") from None


def decode(data: bytes) -> Scene:
    """Raises nothing but `LevelError`, whose message does not name the file."""
    if not data.startswith(b"PK"):
        raise LevelError(f"this {'is no saved scene' if data else 'file is empty'}. {_HOW_TO_MAKE}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _require(archives.unpacked_size(archive) <= _MOST_BYTES, "it unpacks to more than the limit of 1 GB")
            header = archives.read_json(archive, "scene.json")
            if not (refusal := _refusal(header)):
                return _scene(header, archive)
    except (*archives.DAMAGE, LookupError, AttributeError, FieldcraftError, shapely.errors.ShapelyError) as error:
        cause = archives.describe_damage(error)
        cause = f"it lacks '{cause}'" if isinstance(error, KeyError) and " " not in cause else cause
        refusal = f"the saved scene is damaged: {cause}. Copy or build it again."
    raise LevelError(refusal)


def _refusal(header: Any) -> str | None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        return f"this archive is no saved scene, or is damaged. {_HOW_TO_MAKE}"
    version = header["version"]
    _require(isinstance(version, int) and version >= 1, f"its version is {version!r}")
    if version > VERSION:
        return (
            f"this scene has format version {version}, which is newer than the {VERSION} that this Fieldcraft reads. "
            "Upgrade Fieldcraft."
        )
    return None


def _require(is_sound: Any, fault: str) -> None:
    if not is_sound:
        raise ValueError(fault)


def _array(archive: zipfile.ZipFile, name: str, dtype: Any, *shape: int | None) -> Any:
    """None in `shape` stands for any length."""
    array = archives.read_array(archive, name, dtype)
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    _require(fits, f"{name} has the shape {array.shape}")
    _require(array.dtype.kind != "f" or (np.abs(array) <= 2 * MAX_COORDINATE).all(), f"{name} is out of range")
    return np.ascontiguousarray(array)


def _scene(header: dict[str, Any], archive: zipfile.ZipFile) -> Scene:
    stored = header["settings"]
    settings = checked_settings({name: stored[name] for name in BuildSettings._fields}, 1.0)
    source = _finished(header, archive, settings) if "navmesh" in header else _voxels(header, archive, settings)
    _require((source.costs > 0).all(), "a cost is not above zero")
    ground = SceneGround(
        source,
        settings,
        as_positive(stored["slope_cost"], "slope_cost", or_zero=True),
        _array(archive, "occluders", np.float64, None, 3, 3),
        *(_array(archive, name, np.float64, None, 3) for name in ("seeds", "anchors")),
    )
    doors = [Door(door["name"], shapely.geometry.shape(door["shape"]), door["open"]) for door in header["doors"]]
    return Scene(
        ground,
        name=str(header["name"]),
        up=as_axis(header["up"]),
        scale=as_positive(header["scale"], "scale"),
        doors=checked_doors(doors),
        objects=tuple(map(_object, header["objects"])),
        _door_heights={door["name"]: number(door["foot"], "a door's foot") for door in header["doors"]},
        _explanation=tuple(map(str, header["explanation"])),
        **checked_markers(header | {"links": [Link(**link) for link in header["links"]]}),
    )


def _object(stored: dict[str, Any]) -> SceneObject:
    points = [as_place(point, "an object's point") for point in stored["points"]]
    _require(points and isinstance(stored["id"], int | str | None), "an object has no place, or a strange id")
    shape = shapely.Point(points[0]) if len(points) == 1 else shapely.MultiPoint(points)
    name, kind, layer = (str(stored[key]) for key in ("name", "type", "layer"))
    return SceneObject(name, shape, kind, layer, dict(stored["properties"]), stored["id"])


def _finished(header: dict[str, Any], archive: zipfile.ZipFile, settings: BuildSettings) -> FinishedGround:
    points = _array(archive, "navmesh/points", np.float64, None, 2)
    corners = _array(archive, "navmesh/corners", np.int32, None, 3)
    _require(len(corners) and 0 <= corners.min() <= corners.max() < len(points), "a face has a corner that is missing")
    _require((plan_areas(points[corners]) > 0).all(), "a face runs clockwise")
    z = _array(archive, "navmesh/z", np.float64, len(corners), 3)
    costs = _array(archive, "navmesh/costs", np.float64, len(corners))
    cell = max(number(header["navmesh"]["cell"], "the cell"), coarsest_cell(points, corners))
    return layered(FinishedGround(points, corners, z, corners[:0, 0], costs, np.array([cell, settings.height])))


def _grid(stored: dict[str, Any], settings: BuildSettings) -> Table:
    grid = np.array([tuple(number(stored[name], f"the grid's {name}") for name in GRID.names or ())], GRID)
    columns, rows = int(grid[0].columns), int(grid[0].rows)
    _require(min(columns, rows) > 0 and columns * rows <= MAX_COLUMNS, "the grid is empty or too large")
    is_likely = 0.5 * settings.height < grid[0].height < 2 * settings.height + 4 * settings.cell
    _require(is_likely and grid[0].cell == settings.cell, "the grid does not match the settings")
    _require(-1e-6 < grid[0].level <= 1 and 0 <= grid[0].climb < grid[0].height, "the grid's slope or climb is wrong")
    _require(max(abs(grid[0].left), abs(grid[0].bottom)) < 2.0**45 * settings.cell, "the grid is too far out")
    return grid


def _voxels(header: dict[str, Any], archive: zipfile.ZipFile, settings: BuildSettings) -> VoxelGround:
    grid, costs = _grid(header["grid"], settings), _array(archive, "costs", np.float64, None)
    columns, rows = int(grid[0].columns), int(grid[0].rows)
    gaps = _array(archive, "floors/column", np.int32, None)
    count = len(gaps)
    is_ordered = 0 < count <= MAX_FLOORS and gaps.min() >= 0 and gaps.sum(dtype=np.int64) < columns * (rows - 1)
    _require(is_ordered and gaps[0] >= columns, "the floors are out of order")
    column = gaps.cumsum(dtype=np.int32)
    _require(((column + 1) % columns > 1).all(), "a floor lies on the border of the grid")
    surface = _array(archive, "floors/surface", np.int16, count)
    _require(0 <= surface.min() <= surface.max() < len(costs), "a floor has a cost that is missing")

    beside = np.full((count, 4), NONE, np.int32)
    for direction, (name, step) in enumerate((("east", 1), ("north", columns))):
        onwards = _array(archive, f"floors/{name}", np.int32, count)
        own = np.flatnonzero(onwards)
        other = own + onwards[own]
        _require(onwards.min() >= 0 and (column[other] == column[own] + step).all(), "a floor's neighbour is far off")
        beside[own, direction], beside[other, direction + 2] = other, own
        _require((beside[other, direction + 2] == own).all(), "two floors have the same neighbour")
    is_ledge = _array(archive, "floors/ledge", np.bool_, count).view(np.uint8) > 0
    floors = Floors(column, _array(archive, "floors/z", np.float32, count), surface, beside, is_ledge)
    layers = layers_of(floors, grid)
    _require(layers.max() != NONE, "it has no ground")
    solids = _solids(_grid(header["solids"], settings), archive) if "solids" in header else None
    return VoxelGround(grid, floors, layers, costs, solids)


def _solids(grid: Table, archive: zipfile.ZipFile) -> SolidSpans:
    counts = _array(archive, "solids/count", np.int32, int(grid[0].columns * grid[0].rows))
    _require(counts.min() >= 0, "a column has fewer spans than none")
    bounds = _array(archive, "solids/bounds", np.float32, int(counts.sum(dtype=np.int64)), 2)
    return SolidSpans(grid, np.append(np.int32(0), counts.cumsum(dtype=np.int32)), bounds)
