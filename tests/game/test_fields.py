import numpy as np
import pytest

import fieldcraft as fc
from fieldcraft.paths.field_dstar.route import solve_field


@pytest.mark.parametrize("name", ["quarry", "marsh", "random:904", "random:3:indoor"])
def test_a_kept_field_is_nearer_the_true_costs_and_always_leads_down(name):
    level = fc.load_level(name)
    arena = fc.Match(level)._engine.arena
    mesh, flag = arena.mesh, arena.places[2]
    goal, corners = (flag.stand_x, flag.stand_y), np.column_stack([mesh.vertices["x"], mesh.vertices["y"]])
    kept, plain = arena.map_data(None).fields[2], solve_field(mesh, goal, flag.face)
    nav = fc.Navigator(fc.Level(arena.markers.ground, terrain=level.terrain))
    true = nav.paths(corners, np.tile(goal, (len(corners), 1)), snap=True).costs
    tight, loose = (np.abs(field[true > 0] / true[true > 0] - 1) for field in (kept, plain))
    assert tight.mean() < min(0.003, 0.5 * loose.mean())
    assert (kept >= 0.98 * true).all()  # the reference itself is a route, and may be 1% dear

    lowest = np.full(len(kept), np.inf)
    for step in ("next", "prev"):
        np.minimum.at(lowest, mesh.edges["vertex"], kept[mesh.edges["vertex"][mesh.edges[step]]])
    assert set(np.flatnonzero(lowest >= kept)) <= set(mesh.edges["vertex"][3 * flag.face : 3 * flag.face + 3])
