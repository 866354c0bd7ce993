"""Formations keep their shape, narrow for a gap, and form again."""

import numpy as np
import pytest
from shapely import box
from support.crowds import FRAMES, Frame, block, deepest_overlap, run, settle, wall_with_doors

FIELD = box(-40, -25, 70, 25)
SHAPES = {  # ten members, from the front; in spacings
    "line": [(0, y) for y in np.arange(-4.5, 5)],
    "column": [(x, 0) for x in np.arange(-4.5, 5)],
    "box": [(x, y) for x in (1, 0) for y in (-1.5, -0.5, 0.5, 1.5)] + [(-1, -0.5), (-1, 0.5)],
    "wedge": [(1.5 - row, k - row / 2) for row in range(4) for k in range(row + 1)],
}


def misfit(points, slots):
    """How far the slot that is worst off is from anybody."""
    return np.linalg.norm(points[:, None] - slots, axis=-1).min(axis=0).max()


@pytest.mark.parametrize("frame", FRAMES, ids=repr)
@pytest.mark.parametrize("formation", SHAPES)
def test_a_formation_forms_narrows_for_a_gap_and_forms_again(frame, formation):
    crowd, slots = frame.crowd(FIELD, [wall_with_doors([0], 2.2, 4)]), 1.5 * np.array(SHAPES[formation])
    members = frame.add(crowd, block(5, 5, -36, 0)) + frame.add(crowd, block(5, 5, -34, 0), speed=5)
    crowd.send(members, frame((55, 0)), formation=formation, spacing=1.5 * frame.scale)
    tracks = frame.back(run(crowd))
    for x in (-14, 30):
        marching = tracks[np.argmax(tracks[..., 0].mean(axis=1) > x)]
        assert misfit(marching - marching.mean(axis=0), slots - slots.mean(axis=0)) < 0.5
    assert crowd.arrived.all()
    assert misfit(tracks[-1] - (55, 0), slots) < 0.15
    assert deepest_overlap(tracks) <= 0.1


@pytest.mark.parametrize("formation", SHAPES)
def test_a_formation_of_two_sizes_goes_round_corners_and_ends_facing_as_told(formation):
    crowd = Frame().crowd(FIELD, [box(-1, -25, 1, 12), box(24, -12, 26, 25)])
    members = Frame().add(crowd, block(7, 4, -30, 0)) + Frame().add(crowd, block(3, 3, -34, 0, 2), radius=0.6)
    crowd.send(members, (50, 5), formation=formation, facing=(0, -2))
    assert settle(crowd) < 100
    assert misfit(crowd.positions - (50, 5), Frame(-90, 1.8)(SHAPES[formation])) < 0.2


@pytest.mark.parametrize("formation", SHAPES)
def test_where_a_formation_has_no_room_its_members_take_the_nearest_free_ground(formation):
    crowd = Frame().crowd(FIELD, [box(20, -25, 70, -2.5), box(20, 2.5, 70, 25), box(36, -3, 37, 3)])
    crowd.send(Frame().add(crowd, block(20, 5, -10, 0)), (34, 0), formation=formation, spacing=2)
    assert settle(crowd) < 80
    assert (np.abs(crowd.positions[:, 1]) < 2.5).sum() == 20
    assert crowd.positions[:, 0].max() < 36


def test_a_formation_outlives_its_losses_a_building_in_its_way_and_a_shut_gate():
    crowd = Frame().crowd(FIELD, [wall_with_doors([0], 4)])
    crowd.send(members := Frame().add(crowd, block(12, 4, -35, 0)), (40, 0), formation="box")
    crowd.step(3)
    crowd.remove(members[0]), crowd.stop(members[1])
    crowd._nav.add_obstacle(box(-20, -3, -15, 3))
    gate = crowd._nav.add_obstacle(box(-1, -3, 1, 3))
    crowd.step(30)
    assert {crowd.status(agent) for agent in members[2:]} == {"blocked"}
    crowd._nav.remove(gate)
    crowd.step(40)
    assert crowd.arrived[1:].all()
    assert np.linalg.norm(crowd.positions[1:] - (40, 0), axis=1).max() < 2.5


def test_orders_without_end_leave_no_formations_behind():
    crowd = Frame().crowd(FIELD)
    members = Frame().add(crowd, block(6, 3, 0, 0))
    for k in range(50):
        crowd.send(members, (k % 7, 10), formation="wedge")
        crowd.step(0.1)
    assert len(crowd._roster.state.agents) == 7
    assert crowd.agents == tuple(members)
