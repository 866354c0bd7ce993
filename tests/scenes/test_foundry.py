"""The bundled scene."""

import math

import pytest

import fieldcraft as fc
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.scenes.load import load_any


def test_it_is_a_scene_by_name():
    assert isinstance(load_any("Foundry"), fc.Scene)
    with pytest.raises(fc.FieldcraftError, match="load_scene"):
        fc.load_level("foundry")
    with pytest.raises(fc.FieldcraftError, match="Did you mean 'foundry'"):
        load_any("foundy")


def test_every_marker_can_be_walked_to_and_has_a_mirror_image():
    scene = fc.load_scene("foundry")
    mesh, ends = scene._walking(0.4), [end for link in scene.links for end in (link.start, link.end)]
    points = [*scene.bases.values(), *scene.spawns["red"], *scene.spawns["blue"], scene.flag, *scene.zones, *ends]
    points += [point for _, point in scene.items]
    assert max(math.dist(point, place_nearest(mesh, point)[0]) for point in points) < 0.1
    assert not mesh.edges["component"].any()
    assert {(80 - x, y, z) for x, y, z in points} == set(points)
    assert {link.kind for link in scene.links} == {"drop", "teleporter"}
    assert (scene.flag, scene.zones[0]) == ((40, 24, 4), (40, 24, 0))  # on the bridge, and under it
