"""Gathers the protocol's methods. docs/protocol.md lists them, and a test holds the two together."""

import dataclasses
import reprlib
import sys
from typing import Any

from fieldcraft.brain.rule_files.team import bundled_teams
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.generation.bundled import BUNDLED, BUNDLED_SCENES
from fieldcraft.server.service import PROTOCOL
from fieldcraft.server.service.analyses import analysis_methods
from fieldcraft.server.service.crowds import crowd_methods
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.navigators import navigator_methods
from fieldcraft.server.service.objects import Method, ObjectStore
from fieldcraft.server.service.squads import squad_methods


def all_methods(limits: ServiceLimits) -> dict[str, Method]:
    """The methods for one client, who has made nothing yet."""
    store = ObjectStore(limits)

    def info(protocol: Any = None) -> dict[str, Any]:
        if protocol not in (None, PROTOCOL):
            raise ArgumentError(f"This server speaks version {PROTOCOL} of the protocol, not {reprlib.repr(protocol)}.")
        return {
            "protocol": PROTOCOL,
            "version": sys.modules["fieldcraft"].__version__,
            "levels": [*BUNDLED, *BUNDLED_SCENES],
            "teams": bundled_teams(),
            "limits": dataclasses.asdict(limits),
            "objects": len(store),
        }

    methods: dict[str, Method] = {"server.info": info, "server.ping": lambda: {}}
    for offered in (navigator_methods, crowd_methods, analysis_methods, squad_methods):
        methods |= offered(store)
    return methods
