"""Game bots that use the ground they fight on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fieldcraft.brain.items import Item as Item
    from fieldcraft.brain.python.team import Drive as Drive
    from fieldcraft.brain.python.team import Order as Order
    from fieldcraft.brain.python.team import Release as Release
    from fieldcraft.brain.python.team import Team as Team
    from fieldcraft.brain.python.view import TeamView as TeamView
    from fieldcraft.brain.squad.squad import Squad as Squad
    from fieldcraft.core.errors import FieldcraftError as FieldcraftError
    from fieldcraft.crowd.crowd import Crowd as Crowd
    from fieldcraft.game.match import Match as Match
    from fieldcraft.game.records import Event as Event
    from fieldcraft.game.records import Result as Result
    from fieldcraft.levels.data import Door as Door
    from fieldcraft.levels.data import Link as Link
    from fieldcraft.levels.data import MapObject as MapObject
    from fieldcraft.levels.level import Level as Level
    from fieldcraft.levels.load import load_level as load_level
    from fieldcraft.navmesh.queries import Hit as Hit
    from fieldcraft.paths.field_dstar.plan import Plan as Plan
    from fieldcraft.paths.navigator import Navigator as Navigator
    from fieldcraft.paths.route import Route as Route
    from fieldcraft.paths.route import Routes as Routes
    from fieldcraft.paths.route import Status as Status
    from fieldcraft.scenes.load import load_scene as load_scene
    from fieldcraft.scenes.scene import Scene as Scene
    from fieldcraft.tactics.analysis import Analysis as Analysis
    from fieldcraft.tactics.footwork import Footwork as Footwork
    from fieldcraft.tactics.players import Player as Player
    from fieldcraft.tactics.tactics import Tactics as Tactics
    from fieldcraft.viewer.replay import Replay as Replay
    from fieldcraft.viewer.replay import load_replay as load_replay
    from fieldcraft.warming.background import warm_up as warm_up

__version__ = "0.1.0"

# Imported on first use, so that someone who only wants paths loads nothing above them.
_HOMES = {
    "FieldcraftError": "core.errors",
    "Crowd": "crowd.crowd",
    "Item": "brain.items",
    "Match": "game.match",
    "Event": "game.records",
    "Result": "game.records",
    "Team": "brain.python.team",
    "Order": "brain.python.team",
    "Squad": "brain.squad.squad",
    "Drive": "brain.python.team",
    "Release": "brain.python.team",
    "TeamView": "brain.python.view",
    "Door": "levels.data",
    "Link": "levels.data",
    "MapObject": "levels.data",
    "Level": "levels.level",
    "load_level": "levels.load",
    "Scene": "scenes.scene",
    "load_scene": "scenes.load",
    "Navigator": "paths.navigator",
    "Plan": "paths.field_dstar.plan",
    "Route": "paths.route",
    "Routes": "paths.route",
    "Status": "paths.route",
    "Hit": "navmesh.queries",
    "warm_up": "warming.background",
    "Replay": "viewer.replay",
    "load_replay": "viewer.replay",
    "Analysis": "tactics.analysis",
    "Footwork": "tactics.footwork",
    "Player": "tactics.players",
    "Tactics": "tactics.tactics",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fieldcraft' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"fieldcraft.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
