"""A `SquadHost` owns a squad's tables. It grows them as bots come, and carries them over when the ground changes."""

import random
from typing import Any

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import A_ROUTE, AT_START, BY_HAND, FIGHTING, NEVER, ON_THE_HILL, PLACE, changing_tables
from fieldcraft.brain.context import new_brain_scratch, with_ways
from fieldcraft.brain.distance_fields import distance_fields
from fieldcraft.brain.event_log import FRAME, new_log
from fieldcraft.brain.items import Weapon
from fieldcraft.brain.opening import new_blackboard, new_bots, new_crowd, new_situation
from fieldcraft.brain.rule_files.compiling import new_rule_set
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import TICK_SECONDS, Settings
from fieldcraft.brain.squad.game_data import GamePlaces
from fieldcraft.brain.squad.ground import map_data_for, spread_posts, standing_place
from fieldcraft.brain.squad.tick import ALERT, AWARENESS, BODY, Percepts, SquadContext, SquadState, run_frame
from fieldcraft.brain.vocabulary import FLAG_MOVED, HEARTBEAT
from fieldcraft.crowd.mesh_set import join
from fieldcraft.crowd.state import ABSENT, ARRIVED, MOVING, new_scratch
from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Table
from fieldcraft.tactics.spatial.scores import spots_at

_RUN_FRAME = Direct(run_frame)
_NO_LIMIT = 10**9  # ticks


class SquadHost:
    def __init__(
        self,
        nav: Navigator,
        team: RuleTeam,
        settings: Settings,
        places: GamePlaces,
        weapons: list[Weapon],
        record: bool,
    ) -> None:
        self.nav, self.team, self.settings, self.places, self.weapons, self.record = (
            nav,
            team,
            settings,
            places,
            weapons,
            record,
        )
        self._lots = random.Random(settings.seed)
        self._posts = [] if places.named(A_ROUTE) else spread_posts(map_data_for(nav, settings).graph)
        self._survey()
        self.state = self._new_state(1, 1)
        self.state.board.rng[0] = int(self._lots.random() * 2**53)
        self._equip()

    def run(self, percepts: Percepts, stages: int) -> int:
        return _RUN_FRAME.call(self.state, self.context, percepts, stages)

    def stand(self, p: Point) -> tuple[Point, int]:
        return standing_place(self._map_data.walking, p)

    def _survey(self) -> None:
        """Make the map data for the ground and the places as they are now."""
        self._revision, self._map_data = self.nav._revision, map_data_for(self.nav, self.settings)
        self._rows = np.array([self._place(p) for p in (*self.places.points, *self._posts)], PLACE)
        first, codes = self.places.first_item, self.places.item_codes
        self._rows["holds"][first : first + len(codes)] = codes
        fields, self._walks = distance_fields(self._map_data.walking, self._rows)
        self._map_data = self._map_data._replace(fields=fields)
        if self.team.belief.guesses:
            self._map_data = with_ways(self._map_data, self._rows)

    def _place(self, p: Point) -> tuple[float, ...]:
        stand, face = self.stand(p)
        return *p, *stand, face, NONE

    def _new_state(self, bots: int, enemies: int) -> SquadState:
        settings, places, scale = self.settings, self.places, self.nav.level.scale
        situation = new_situation(settings, scale, TICK_SECONDS, self.weapons)
        row = situation[0]
        row.flag, row.flag_start, row.next_zone = map(places.row, ("flag", "flag_start", "next_zone"))
        row.first_item, row["items"], row.time_limit = places.first_item, len(places.item_codes), _NO_LIMIT
        row.phase = FIGHTING if row.flag == NONE or row.deathmatch else ON_THE_HILL if row.hill else AT_START
        allies, bodies = new_bots(bots, row), new_bots(enemies, row)
        board = new_blackboard(allies, enemies, self._rows.copy(), self._walks, situation, self.team)
        board.team[0].base, board.team[0].enemy_base = places.row("base"), places.row("enemy_base")
        board.names[...] = places.name_table(self.team.names.places)
        crowd = new_crowd(allies, settings, scale, 1)
        allies["alive"] = bodies["alive"] = board.enemies["alive"] = False
        allies["health"], bodies["control"], crowd.agents["state"] = 0.0, BY_HAND, ABSENT
        return SquadState(
            board=board,
            crowd=crowd,
            enemies=bodies,
            bodies=np.zeros(bots, BODY),
            tracked=np.full((bots, enemies), NEVER, np.int32),
            stock=np.zeros(len(self._rows), np.int32),
            in_view=np.zeros((bots, enemies), np.int8),
            intents=np.zeros((bots, AWARENESS + 1)),
            alerts=np.zeros(bots * (enemies + 1), ALERT),
            log=new_log(bots + enemies, 0, self.record),
            frames=np.zeros((bots + enemies) * self.record, FRAME),
        )

    def _equip(self) -> None:
        board, map_data = self.state.board, self._map_data
        bots, situation = len(board.allies), board.situation[0]
        rule_set = new_rule_set(self.team, bots, map_data, situation, self.stand)
        scratch = new_brain_scratch(map_data, bots, len(board.enemies))
        self.context = SquadContext(rule_set, map_data, join([map_data.walking]).spans, scratch, new_scratch(bots))

    def _carry_over(self, tables: list[Table], bots: int, enemies: int) -> None:
        """Into fresh tables, which may be larger."""
        self.state = self._new_state(bots, enemies)
        for blank, old in zip(changing_tables(self.state), tables, strict=True):
            blank[tuple(map(slice, old.shape))] = old
        self.state.board.team[0].first_enemy = bots

    def make_room(self, bots: int, enemies: int) -> None:
        have = self.state.in_view.shape
        if bots > have[0] or enemies > have[1]:
            self._carry_over(changing_tables(self.state), max(bots, have[0]), max(enemies, have[1]))
            self._equip()

    def admit_bot(self, me: int, route: int) -> None:
        """Clear a slot for a bot that is new to the squad."""
        state, board = self.state, self.state.board
        deaths = board.allies[me].deaths
        board.allies[me] = new_bots(1, board.situation[0])[0]
        bot = board.allies[me]
        bot.alive, bot.deaths, bot.route, bot.facing_x = False, deaths, route, 1.0
        bot.chance, bot.spin = self._lots.random(), 1 if self._lots.random() < 0.5 else -1
        board.answers["tick"][me] = state.tracked[me] = state.bodies["wondered"][me] = NEVER
        board.awareness[me], board.sight[me], state.crowd.agents["state"][me] = 0.0, False, ABSENT

    def admit_enemy(self, j: int) -> None:
        board = self.state.board
        board.enemies[j].alive, board.awareness[:, j], board.sight[:, j], self.state.tracked[:, j] = (
            False,
            0.0,
            False,
            NEVER,
        )

    def move_place(self, row: int, p: Point) -> None:
        """A flag that is carried about has no distance field, as in a match."""
        board, map_data = self.state.board, self._map_data
        if self.places.points[row] == p:
            return
        self.places.points[row] = p
        board.places[row] = self._rows[row] = self._place(p)
        board.team[0].triggers |= FLAG_MOVED if row == board.situation[0].flag else HEARTBEAT
        if row != board.situation[0].flag:
            map_data.fields[row], walks = distance_fields(map_data.walking, self._rows[row : row + 1])
            board.walks[:, row] = walks[:, 0]
            if map_data.ways.size:
                map_data.ways[row] = with_ways(map_data, self._rows[row : row + 1]).ways[0]
        elif board.situation[0].hill:
            self.move_place(self.places.row("flag_start"), p)

    def follow_navigator(self) -> None:
        """After a change to doors, obstacles or terrain, find every face and spot that the tables hold again."""
        if self.nav._revision == self._revision:
            return
        before, (bots, enemies) = self._map_data.graph.spots, self.state.in_view.shape
        self._survey()
        self._carry_over(changing_tables(self.state), bots, enemies)
        self._equip()
        board, agents, map_data = self.state.board, self.state.crowd.agents, self._map_data
        board.places[...] = self._rows
        for table, prefix in (
            (board.allies, ""),
            (board.allies, "place_"),
            (board.enemies, "stand_"),
            (board.noises, ""),
        ):
            x, y, face = f"{prefix}x", f"{prefix}y", f"{prefix}face".removeprefix("stand_")
            for row in table:
                (row[x], row[y]), row[face] = self.stand((row[x], row[y]))
        guessed = before[board.guesses["spot"].ravel()]
        found = spots_at(map_data.graph, map_data.walking, np.column_stack([guessed["x"], guessed["y"]]))
        board.guesses["spot"] = found.reshape(board.guesses.shape)
        board.allies["eye"] = board.enemies["eye"] = self.state.enemies["eye"] = self.state.enemies["face"] = NONE
        picked = np.isin(board.allies["target"], (words.SEARCH, words.POSITION))  # their subjects are spots
        board.allies["target"][picked], board.allies["subject"][picked] = words.POINT, NONE
        board.answers["tick"] = board.allies["last_plan"] = NEVER
        agents["state"][agents["state"] == ARRIVED] = MOVING
        agents["wants_route"], agents["aim_face"] = True, NONE
        board.team[0].triggers |= HEARTBEAT

    def __getstate__(self) -> dict[str, Any]:
        self.follow_navigator()
        kept = ("nav", "team", "settings", "places", "weapons", "record", "_lots", "_posts")
        return {name: getattr(self, name) for name in kept} | {
            "tables": changing_tables(self.state),
            "size": self.state.in_view.shape,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables, size = state.pop("tables"), state.pop("size")
        vars(self).update(state)
        self._survey()
        self._carry_over(tables, *size)
        self._equip()
