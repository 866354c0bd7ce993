"""Offers a `Squad` as the methods "squad.*". Its team is a bundled one or a text, and so never a file or Python."""

import functools
import reprlib
from typing import Any

from fieldcraft.brain.rule_files.team import bundled_teams
from fieldcraft.brain.settings import FIELDS
from fieldcraft.brain.squad.squad import Squad
from fieldcraft.core.errors import SettingsError, TeamError, suggest
from fieldcraft.core.toml_files import MAX_TOML_BYTES, TomlFile
from fieldcraft.server.jsonrpc import ErrorCode, RpcError
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.navigators import check_area, check_radius
from fieldcraft.server.service.objects import Method, MethodTable, ObjectStore, as_is
from fieldcraft.server.service.values import as_array, as_object, as_player, plain, whole

_GAME = ("skill", "places", "routes", "items", "weapons", "variables")
_SETTINGS = [name for name in FIELDS if name not in _GAME]


def squad_methods(store: ObjectStore) -> dict[str, Method]:
    limits = store.limits

    def create(navigator: Any, team: Any = "sentry", settings: Any = None, **given: Any) -> dict[str, Any]:
        nav, game = store.get("navigator", navigator), {name: given.pop(name) for name in _GAME if name in given}
        chosen = ({} if settings is None else as_object(settings, "settings")) | given
        chosen = {name: whole(value) for name, value in chosen.items()}
        for name in chosen.keys() - _SETTINGS:
            advice = suggest(name[:80], ["team", *_GAME, *_SETTINGS])
            raise SettingsError(f"squad.create has no parameter or setting {reprlib.repr(name)}. {advice}")
        if isinstance(radius := chosen.get("bot_radius"), float | int) and 0 < radius < 1e6:
            check_radius(nav, radius * nav.level.scale, limits)
        listed = [each for name in ("routes", "items") for each in as_object(game.get(name, {}), name).values()]
        count = len(as_object(game.get("places", {}), "places")) + sum(len(as_array(each, "Points")) for each in listed)
        limits.check("markers", count, "places, items and points of routes")
        check_area(nav, limits)
        return store.add("squad", Squad(nav, _team(team), **game, **chosen))

    readers = {name: functools.partial(_players, limits, name) for name in ("bots", "enemies")}
    readers |= {name: functools.partial(_events, limits, name) for name in ("noises", "hits")}
    table = MethodTable(store, "squad", readers)
    table.creator(create, f"navigator team {' '.join(_GAME)} settings", settings=True)
    table.offer(_update, "dt bots enemies noises hits sightings variables places items carrier", as_is)
    table.offer(Squad.belief, "enemy", lambda belief: {"points": belief[0], "chances": belief[1]})
    return table.methods


def _team(given: Any) -> Any:
    if isinstance(given, str) and given in bundled_teams():
        return given
    if not isinstance(given, str) or not ("=" in given or "\n" in given):
        raise TeamError(
            f"There is no bundled team {reprlib.repr(given)}. {suggest(str(given)[:80], bundled_teams())} The server "
            "reads no files and runs no Python, so send a team file's text."
        )
    if len(given) > MAX_TOML_BYTES:
        raise RpcError(ErrorCode.OVER_LIMIT, f"A team's text may have at most {MAX_TOML_BYTES:,} characters.")
    return TomlFile("team", given.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def _players(limits: ServiceLimits, name: str, given: Any) -> dict[str, Any]:
    limits.check("bots", len(as_object(given, name)), name)
    return {key: as_player(player) for key, player in given.items()}


def _events(limits: ServiceLimits, name: str, given: Any) -> Any:
    limits.check("points", len(as_array(given, name)), name)
    return given or ()


def _update(squad: Squad, dt: float, bots: Any, **news: Any) -> dict[str, Any]:
    intents = {key: intent._asdict() for key, intent in squad.update(dt, bots, **news).items()}
    for intent in intents.values():
        intent["link"] = intent["link"] and plain(intent["link"])
    return {"intents": intents, "alerts": [alert._asdict() for alert in squad.alerts]}
