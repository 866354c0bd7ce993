"""The forward model for look-ahead is a second match, filled in from one team's blackboard and played on.

It is handed that blackboard and the team's own agents, and never the match's world. The enemy is taken to play as the
team itself does under its first plan.
"""

import math
import random
from dataclasses import replace

import numpy as np

from fieldcraft.brain.blackboard import NEVER, OVER, Blackboard, changing_tables
from fieldcraft.brain.event_log import FRAME
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import Settings
from fieldcraft.brain.vocabulary import HEARTBEAT
from fieldcraft.crowd.state import ABSENT, CrowdState
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.setup.opening import new_world
from fieldcraft.game.simulation.state import FLAG_NOW
from fieldcraft.game.simulation.tick import RUN_TICKS, MatchContext
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Table

_NOTICED_SECONDS = 2.0  # after a fight, for which the enemy is taken to know where a bot is


class MatchModel:
    def __init__(self, arena: Arena, team: RuleTeam, settings: Settings, scale: float, side: int) -> None:
        self._side, size = side, settings.team_size
        self._own, self._theirs = (slice(k * size, (k + 1) * size) for k in (side, 1 - side))
        self._world = new_world(arena, (team, team), replace(settings, seed=0), scale, record=False)
        self._frames = np.empty((0, 2 * size), FRAME)
        self._bytes = [_bytes_of(table) for table in changing_tables(self._world) if table.size]
        self._opening = [table.copy() for table in self._bytes]

    def follow(self, board: Blackboard, crowd: CrowdState, context: MatchContext) -> None:
        """Say what the team knows now. `crowd` holds its own agents alone."""
        self._board, self._crowd = board, crowd
        self._context = context._replace(rule_sets=(context.rule_sets[self._side],) * 2)

    def draw(self, lots: random.Random) -> None:
        world, board = self._world, self._board
        self._restore(self._opening)
        own = (
            world.boards[self._side],
            world.crowd.agents[self._own],
            world.crowd.routes[self._own],
            world.crowd.steering,
        )
        for blank, known in zip(changing_tables(own), changing_tables((board, self._crowd)), strict=True):
            _bytes_of(blank)[...] = _bytes_of(known)
        world.stock[:], world.rng[0] = board.news["ready"], int(lots.random() * 2**53)
        self._place_enemies(lots)
        self._inform_enemies()
        self._present = [table.copy() for table in self._bytes]
        self._before = self._standing()

    def play(self, plan: int, ticks: int) -> tuple[float, ...]:
        self._restore(self._present)
        team = self._world.boards[self._side].team[0]
        team.plan, team.triggers = plan, team.triggers | HEARTBEAT
        RUN_TICKS.call(self._world, self._context, self._frames, ticks)
        return tuple(after - before for after, before in zip(self._standing(), self._before, strict=True))

    def _restore(self, saved: list[Table]) -> None:
        for table, values in zip(self._bytes, saved, strict=True):
            table[...] = values

    def _place_enemies(self, lots: random.Random) -> None:
        """Each is where it is known to be, or else at one of its guesses."""
        board, situation, spots = self._board, self._board.situation[0], self._context.map_data.graph.spots
        contacts, bots, agents = board.enemies, self._world.bots[self._theirs], self._world.crowd.agents[self._theirs]
        for name in ("alive", "health", "power", "reach", "weapon", "next_shot", "respawn"):
            bots[name] = contacts[name]
        bots["health"] *= contacts["alive"]
        bots["last_combat"], bots[0]["kills"] = contacts["tick"], board.allies["deaths"].sum()
        agents["state"][~contacts["alive"]] = ABSENT
        for j in np.flatnonzero(contacts["alive"]).tolist():
            bot, contact = bots[j], contacts[j]
            where, heading = contact, (contact["facing_x"], contact["facing_y"])
            if contact["tick"] != situation["tick"] and board.guesses.size:
                guess = board.guesses[j, int(lots.random() * board.guesses.shape[1])]
                where, heading = spots[guess["spot"]], (guess["heading_x"], guess["heading_y"])
            elif contact["tick"] == NEVER:
                continue
            for name in ("x", "y", "face"):
                stands = name != "face" and where is contact
                bot[name] = bot[f"place_{name}"] = agents[j][name] = where[f"stand_{name}" if stands else name]
            bot["z"] = agents[j]["z"] = where["z"]
            if any(heading):
                bot["facing_x"], bot["facing_y"] = heading
            if weapon := bot["weapon"]:
                bot["owns"][weapon], bot["rounds"][weapon] = True, (situation["weapon_rounds"][weapon] + 1) // 2

    def _inform_enemies(self) -> None:
        """They know who is dead, and where those are that have been fighting. Spotting is taken to be mutual."""
        board, situation, theirs = self._board, self._board.situation[0], self._world.boards[1 - self._side]
        allies, contacts = board.allies, theirs.enemies
        for name in ("alive", "health", "x", "y", "z", "face"):
            contacts[name] = allies[name]
        contacts["stand_x"], contacts["stand_y"] = self._crowd.agents["x"], self._crowd.agents["y"]
        noticed = situation["tick"] - allies["last_combat"] < _NOTICED_SECONDS / situation["dt"]
        contacts["tick"][noticed], theirs.awareness[...] = situation["tick"] - 1, board.awareness.T

    def _standing(self) -> tuple[float, ...]:
        """The team's lead in each of the look-ahead's outcomes."""
        world, side = self._world, self._side
        situation, board, health = world.situation[0], world.boards[side], world.bots["health"].tolist()
        deaths, points, winner = world.bots["deaths"].tolist(), situation["points"].tolist(), world.referee[0]["winner"]
        walks = board.walks[world.places[FLAG_NOW]["face"]]
        home, away = float(walks[side]), float(walks[1 - side])
        return (
            (math.fsum(health[self._own]) - math.fsum(health[self._theirs])) / float(situation["max_health"]),
            sum(deaths[self._theirs]) - sum(deaths[self._own]),
            (points[side] - points[1 - side]) * float(situation["dt"]),
            0.0 if situation["hill"] else (away - home) / (away + home + 1e-9),
            0.0 if situation["phase"] != OVER or winner == NONE else 1.0 if winner == side else -1.0,
        )


def _bytes_of(table: Table) -> Table:
    """NumPy copies records field by field, which takes many times as long."""
    return table.reshape(-1).view(np.uint8)
