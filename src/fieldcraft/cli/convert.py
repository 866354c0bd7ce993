"""`fieldcraft convert` writes a level in another format, as a navmesh or as a picture."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldcraft.cli.level_options import LevelArgument, LevelLoader, with_level_options
from fieldcraft.cli.output import JsonFlag, check_output, report
from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import write_atomically

if TYPE_CHECKING:
    from fieldcraft.levels.level import Level
    from fieldcraft.scenes.scene import Scene

_LEVELS, _MESHES, _PICTURES = (".geojson", ".json", ".dia"), (".mesh", ".obj"), (".png", ".svg")
_SCENES_ONLY = (".scene", ".gltf", ".glb")
_OUT = (
    "A level (.geojson, .dia), a mesh (.mesh, .obj) or a picture (.png, .svg). "
    "Of a scene: the built scene (.scene), a mesh (.obj, .gltf, .glb) or a picture."
)


@with_level_options
def convert(
    load: LevelLoader,
    level: LevelArgument,
    out: Annotated[str, typer.Argument(metavar="OUT", help=_OUT)],
    radius: Annotated[
        float | None,
        typer.Option(
            metavar="R", help="Keep a mesh this far off the walls, in the level's units; draw it in a picture."
        ),
    ] = None,
    no_mirror: Annotated[
        bool,
        typer.Option(
            "--no-mirror", help="In an .obj, write a y-up level's (x, y) as (x, 0, -y), so that it is not mirrored."
        ),
    ] = False,
    storey: Annotated[
        int | None, typer.Option(metavar="N", help="Draw only this storey of a scene. The lowest is 0.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a level in another format, as a navigation mesh or as a picture."""
    suffix = Path(out).suffix.lower()
    if suffix not in (*_LEVELS, *_MESHES, *_PICTURES, *_SCENES_ONLY):
        known, more = " ".join(_LEVELS + _MESHES + _PICTURES), " ".join(_SCENES_ONLY)
        raise ArgumentError(f"{out}: the name must end in one of {known}, or for a scene {more}.")
    if radius is not None:
        as_positive(radius, "--radius", or_zero=True)
        if suffix in _LEVELS:
            raise ArgumentError(f"{out}: a level has no radius. Leave --radius out, or write a .mesh or an .obj.")
    if no_mirror and suffix != ".obj":
        raise ArgumentError(f"{out}: only an .obj is ever mirrored. Leave --no-mirror out.")
    check_output(Path(out), level)

    from fieldcraft.levels.level import Level

    loaded = load(level)
    facts = {"level": loaded.name, "file": out, "area": loaded.area, "bounds": loaded.bounds, "scale": loaded.scale}
    width, height = loaded.bounds[2] - loaded.bounds[0], loaded.bounds[3] - loaded.bounds[1]
    text = f"Wrote {out}: {width:g} by {height:g}, walkable area {loaded.area:.8g}"
    if isinstance(loaded, Level):
        if suffix in _SCENES_ONLY or storey is not None:
            wanted = "--storey" if storey is not None else f"a {suffix} file"
            raise ArgumentError(
                f"{level} is a flat level, and {wanted} is for scenes. --scene reads an OBJ file as one."
            )
        write_atomically(out, _content(loaded, suffix, radius, no_mirror))
        lost = _lost(loaded, suffix) if suffix in _MESHES else ["objects"] * bool(suffix == ".dia" and loaded.objects)
    else:
        if no_mirror:
            raise ArgumentError(f"{out}: a scene keeps its own frame, and is never mirrored. Leave --no-mirror out.")
        loaded.save(out, radius, storey=storey)
        lost = _lost_of_scene(loaded, suffix)
        facts["storeys"] = heights = [one.height for one in loaded.storeys]
        text += f" on {len(heights)} storeys" if len(heights) > 1 else " on one storey"
    if lost:
        print(f"note: {out} cannot hold the level's {', '.join(lost)}.", file=sys.stderr)
    report(as_json, facts, f"{text}.")


def _content(level: "Level", suffix: str, radius: float | None, no_mirror: bool) -> str | bytes:
    from fieldcraft.levels.geojson_writer import to_text
    from fieldcraft.levels.picture import draw_level

    if suffix in (".geojson", ".json"):
        return to_text(level)
    if suffix in _PICTURES:
        picture = draw_level(level)
        if radius is not None:
            from fieldcraft.navmesh.export import navigation_mesh, triangles_of

            picture.lines(triangles_of(navigation_mesh(level, radius))[:, [0, 1, 2, 0]], "#2a6f6f90", 0.7)
        return picture.png() if suffix == ".png" else picture.svg()

    from fieldcraft.navmesh.export import navigation_mesh, to_dia, to_obj, to_polyanya

    if suffix == ".dia":
        return to_dia(level)
    mesh = navigation_mesh(level, radius or 0.0)
    return to_obj(mesh, negate_y=no_mirror and not level.y_down) if suffix == ".obj" else to_polyanya(mesh)


def _lost(level: "Level", suffix: str) -> list[str]:
    parts = {
        "terrain costs": level.terrain and suffix == ".mesh",
        "pits (they become walls)": not level.pits.is_empty,
        "low walls (they become walls)": level.low_walls,
        "doors": level.doors,
        "links": level.links,
        "markers": level.bases or level.spawns or level.flag or level.items or level.zones,
        f"scale of {level.scale:g} units a metre": level.scale != 1,
    }
    return [name for name, present in parts.items() if present]


def _lost_of_scene(scene: "Scene", suffix: str) -> list[str]:
    parts = {
        "doors": scene.doors and suffix in (".obj", ".gltf", ".glb"),
        "links": (scene.links or scene.max_drop) and suffix == ".obj",
        "markers": (scene.bases or scene.spawns or scene.flag or scene.items or scene.zones) and suffix == ".obj",
    }
    return [name for name, present in parts.items() if present]
