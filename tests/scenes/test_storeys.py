"""A scene's storeys, and the sheet that shows them."""

from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from PIL import Image
from support import scenes

import fieldcraft as fc
from fieldcraft.scenes.picture import StoreySheet


@pytest.mark.parametrize("make", [scenes.building, lambda: scenes.tower(1), lambda: scenes.tower(2)])
def test_a_building_has_a_storey_for_each_floor(make):
    scene = make()
    assert [round(storey.height, 1) for storey in scene.storeys] == [0, 3, 6]
    assert [scene.storey_at((1, 1, z)).number for z in (-50, 0, 3, 6, 50)] == [0, 0, 1, 2, 2]
    assert [storey.high for storey in scene.storeys[:-1]] == [storey.low for storey in scene.storeys[1:]]


@pytest.mark.parametrize("make", [scenes.building, scenes.bridge, scenes.spiral])
def test_the_storeys_show_nearly_all_the_ground(make):
    scene = make()
    assert sum(storey.floor.area for storey in scene.storeys) == pytest.approx(scene.area, rel=0.02)


def test_a_bridge_is_a_storey_above_its_road():
    road, deck = scenes.bridge().storeys
    assert shapely.contains_xy([road.floor, deck.floor], 15, 10).all()
    assert shapely.contains_xy([road.floor, deck.floor], 15, 2).tolist() == [True, False]


def test_a_hill_is_one_storey():
    assert len(scenes.scene_of(scenes.ramp(0, 0, 20, 5, 0, 12)).storeys) == 1


def test_a_line_is_parted_where_it_changes_storey():
    sheet = StoreySheet(scene := scenes.building())
    pieces = sheet._parted(np.array([(0.0, 0, 0), (6, 0, 6)]))
    assert [number for number, _ in pieces] == [0, 1, 2]
    assert pieces[1][1][:, 0].tolist() == pytest.approx([scene.storeys[1].low, scene.storeys[1].high])
    assert StoreySheet(scene, [1]).place((1, 1, 0)) is None


def test_the_picture_has_a_plan_of_each_storey_or_of_one(tmp_path):
    def texts(**options):
        scene.save(tmp_path / "plan.svg", **options)
        return " ".join(ElementTree.parse(tmp_path / "plan.svg").getroot().itertext())

    scene = fc.load_scene(scenes.building(), items=[("<b>health", (5, 5, 3))], links=[scenes.LIFT])
    assert (texts().count("storey"), "<b>health" in texts()) == (3, True)
    assert (texts(storey=2).count("storey"), "health" in texts(storey=2)) == (1, False)
    scene.save(tmp_path / "plan.png", radius=0.4)
    assert max(Image.open(tmp_path / "plan.png").size) == 1400
    with pytest.raises(fc.FieldcraftError, match=r"no storey 3\. They run from 0 to 2"):
        texts(storey=3)
