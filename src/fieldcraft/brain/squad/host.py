"""A `SquadHost` owns a squad's tables. It grows them as bots come, and carries them over when the ground changes."""

import dataclasses
import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import A_ROUTE, AT_START, BY_HAND, FIGHTING, NEVER, ON_THE_HILL, PLACE, changing_tables
from fieldcraft.brain.context import MapData, new_brain_scratch
from fieldcraft.brain.event_log import FRAME, new_log
from fieldcraft.brain.items import Weapon
from fieldcraft.brain.opening import new_blackboard, new_bots, new_crowd, new_situation
from fieldcraft.brain.rule_files.compiling import new_rule_set
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import TICK_SECONDS, Settings
from fieldcraft.brain.squad.game_data import GamePlaces
from fieldcraft.brain.squad.ground import plain_map_data, spread_posts
from fieldcraft.brain.squad.live_map import LiveMap
from fieldcraft.brain.squad.place_fields import PlaceFields
from fieldcraft.brain.squad.tables import ALERT, AWARENESS, BODY, LINK_ROW, VX, VZ, Percepts, SquadContext, SquadState
from fieldcraft.brain.squad.tick import run_frame
from fieldcraft.brain.vocabulary import FLAG_MOVED, HEARTBEAT
from fieldcraft.crowd.mesh_set import join
from fieldcraft.crowd.state import ABSENT, ARRIVED, CROSSING, MOVING, new_scratch
from fieldcraft.jit.decorators import Direct
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.faces import faces_at, on_ground, standing_place, walks_straight
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Row, Table
from fieldcraft.scenes.points import outer_point

_RUN_FRAME = Direct(run_frame)
_NO_LIMIT, _LONG_AGO = 10**9, -20  # ticks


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
        self._map = LiveMap(nav, settings, bool(team.tactics))
        self._posts = [] if places.named(A_ROUTE) else spread_posts(plain_map_data(nav, settings).graph)
        self._stand_places()
        self._fields = PlaceFields(
            self._map.data, self._map.links, self._rows, bool(team.belief.guesses and team.belief.purpose)
        )
        self.state = self._new_state(1, 1)
        self.state.board.news["seen"][len(places.points) :] = _LONG_AGO  # or no post would be due at first
        self.state.board.rng[0] = int(self._lots.random() * 2**53)
        self._equip()

    def run(self, percepts: Percepts, stages: int) -> int:
        return _RUN_FRAME.call(self.state, self.context, percepts, stages)

    def stand(self, p: Sequence[float]) -> tuple[Point3, int]:
        return standing_place(self._map.data.walking, p)

    def _stand_places(self) -> None:
        self._rows = np.array([self._place(p) for p in (*self.places.points, *self._posts)], PLACE)
        first, codes = self.places.first_item, self.places.item_codes
        self._rows["holds"][first : first + len(codes)] = codes

    def _place(self, p: Point3) -> tuple[float, ...]:
        (x, y, z), face = self.stand(p)
        return p[0], p[1], z, x, y, face, NONE

    def goal_of(self, bot: Row) -> Point3:
        x, y, walking = float(bot["place_x"]), float(bot["place_y"]), self._map.data.walking
        return x, y, float(on_ground(walking, np.array([bot["place_face"]]), np.array([(x, y)]))[0, 2:].sum())

    def link(self, row: int) -> Link:
        """In the level's frame, in the direction in which it is crossed, and with its ends on the ground."""
        level, link = self.nav.level, self._map.links[row].tolist()
        start, end, given = outer_point(level, link[:3]), outer_point(level, link[3:6]), self._map.given_links
        return dataclasses.replace(given[int(self._map.links[row]["source"])], start=start, end=end)

    def _new_state(self, bots: int, enemies: int) -> SquadState:
        settings, places, scale = self.settings, self.places, self.nav.level.scale
        situation = new_situation(settings, scale, TICK_SECONDS, self.weapons)
        row = situation[0]
        row.flag, row.flag_start, row.next_zone = map(places.row, ("flag", "flag_start", "next_zone"))
        row.first_item, row["items"], row.time_limit = places.first_item, len(places.item_codes), _NO_LIMIT
        row.patrols_apart = not row.deathmatch
        row.phase = FIGHTING if row.flag == NONE or row.deathmatch else ON_THE_HILL if row.hill else AT_START
        allies, bodies = new_bots(bots, row), new_bots(enemies, row)
        board = new_blackboard(allies, enemies, self._rows.copy(), self._fields.walks, situation, self.team)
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
        board, map_data = self.state.board, self._map_data()
        bots, situation = len(board.allies), board.situation[0]
        situation.walk_error = self._map.spacing if len(self._map.links) else math.inf
        rule_set = new_rule_set(self.team, bots, map_data, situation, self.nav.level, self.stand)
        scratch = new_brain_scratch(map_data, bots, len(board.enemies))
        spans = join([map_data.walking]).spans
        self.context = SquadContext(rule_set, map_data, self._guides(), spans, scratch, new_scratch(bots))

    def _map_data(self) -> MapData:
        return self._map.data._replace(fields=self._fields.fields, ways=self._fields.ways, links=self._fields.link_map)

    def _guides(self) -> Floats:
        return self._fields.fields if self._fields.is_current else np.zeros((len(self._rows), 0))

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

    def move_place(self, row: int, p: Point3) -> None:
        """A flag that is carried about has no distance field, as in a match."""
        board = self.state.board
        if self.places.points[row] == p:
            return
        self.places.points[row] = p
        board.places[row] = self._rows[row] = self._place(p)
        board.team[0].triggers |= FLAG_MOVED if row == board.situation[0].flag else HEARTBEAT
        if row != board.situation[0].flag:
            self._fields.place_moved(row)
        elif board.situation[0].hill:
            self.move_place(self.places.row("flag_start"), p)

    def catch_up(self) -> None:
        """Before a tick, do its share of the work that changes have left."""
        if self._map.look_again() or not self._fields.is_current:
            self._fields.work(self._map.data, self._rows)
            self.context = self.context._replace(map_data=self._map_data(), guides=self._guides())

    def follow_navigator(self) -> None:
        """After a change to doors, obstacles or terrain, find every face that the tables hold again."""
        if self.nav._revision == self._map.revision:
            return
        goals = np.array([self.goal_of(bot)[2] for bot in self.state.board.allies])
        links, (faces, old_faces) = self._map.links, self._map.follow()
        self._fields.ground_changed(self._map.data, self._map.links, faces, old_faces)
        self._stand_places()
        self.state = self.state._replace(board=self.state.board._replace(walks=self._fields.walks))
        self._equip()
        board, agents = self.state.board, self.state.crowd.agents
        board.places[...] = self._rows
        self._halt_the_blocked()
        self._renumber_links(links)
        self._stand_rows(board.allies, "place_", "place_face", goals)
        for table, prefix in ((board.allies, ""), (board.enemies, "stand_"), (board.noises, "")):
            self._stand_rows(table, prefix, "face", table["z"])
        self._forget_eyes()
        self.state.enemies["face"] = NONE
        picked = np.isin(board.allies["target"], (words.SEARCH, words.POSITION))  # their spots may have moved
        board.allies["target"][picked], board.allies["subject"][picked] = words.POINT, NONE
        board.answers["tick"] = board.allies["last_plan"] = NEVER
        agents["state"][agents["state"] == ARRIVED] = MOVING
        agents["wants_route"], agents["aim_face"] = True, NONE
        board.team[0].triggers |= HEARTBEAT

    def _stand_rows(self, table: Table, prefix: str, face: str, heights: Floats) -> None:
        x, y = table[f"{prefix}x"], table[f"{prefix}y"]
        table[face] = faces = faces_at(self._map.data.walking, np.column_stack([x, y, heights]))
        for k in np.flatnonzero(faces == NONE).tolist():
            (x[k], y[k], _), table[face][k] = self.stand((x[k], y[k], heights[k]))

    def _halt_the_blocked(self) -> None:
        """A step that is under way ends here if something now stands in it. The next tick finds a way round."""
        walking, agents = self._map.data.walking, self.state.crowd.agents
        starts, ends = (np.column_stack([table["x"], table["y"]]) for table in (self.state.bodies, agents))
        faces = faces_at(walking, np.column_stack([starts, agents["z"]]))
        is_blocked = faces == NONE
        is_blocked[~is_blocked] = (
            walks_straight(walking, *(part[~is_blocked] for part in (faces, starts, ends))) < np.inf
        )
        self.state.intents[is_blocked & (agents["state"] != CROSSING), VX : VZ + 1] = 0.0

    def _renumber_links(self, before: Table) -> None:
        """A bot goes on across a link that is still there. If its link has gone, it starts afresh from where it is."""
        rows = {link[:6]: row for row, link in enumerate(self._map.links.tolist())}
        for agent, intent in zip(self.state.crowd.agents, self.state.intents, strict=True):
            is_crossing = agent.state == CROSSING
            agent.link = intent[LINK_ROW] = rows.get(before[agent.link].tolist()[:6], NONE) if is_crossing else NONE
            if agent.link != NONE:
                agent.face = self._map.links[agent.link]["face"]
            elif is_crossing:
                agent.state = agent.resumes

    def _forget_eyes(self) -> None:
        """Their faces in the mesh for sight, which is the Navigator's own."""
        board = self.state.board
        board.allies["eye"] = board.enemies["eye"] = self.state.enemies["eye"] = NONE

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in ("state", "context", "_rows")}
        return kept | {"tables": changing_tables(self.state), "size": self.state.in_view.shape}

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables, size = state.pop("tables"), state.pop("size")
        vars(self).update(state)
        self._stand_places()
        self._carry_over(tables, *size)
        self._forget_eyes()
        self._equip()
