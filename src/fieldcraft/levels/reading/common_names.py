"""Says what the common names of layers, classes and properties mean, such as "collision" or "mud cost=3"."""

import functools
import math
import re
from typing import Any

AREAS = ("floor", "wall", "pit", "terrain", "door")
MARKERS = ("base", "spawn", "flag", "item", "zone")
KINDS = (*AREAS, *MARKERS)

_WORDS = {
    "floor": "floor walkable navmesh navigation",
    "wall": "wall collision collider collide collidable obstacle solid blocked blocker blocking barrier impassable "
    "unwalkable",
    "pit": "pit chasm",
    "terrain": "terrain mesh triangle weight",
    "door": "door",
    "base": "base",
    "spawn": "spawn",
    "flag": "flag",
    "item": "item",
}
_MEANINGS = {word + plural: kind for kind, words in _WORDS.items() for word in words.split() for plural in ("", "s")}
_LINK_WORDS = {
    "jump": "jump",
    "pad": "jumppad launchpad",
    "drop": "drop dropdown",
    "ladder": "ladder",
    "lift": "lift elevator",
    "teleporter": "teleporter teleport",
    "link": "link offmeshlink navlink navmeshlink",
}
_LINKS = {word + end: kind for kind, words in _LINK_WORDS.items() for word in words.split() for end in ("", "s")}
_LOW = {"low", "half", "waist"}
_FILLER = re.compile(r"(layer|level|map|tile|object|shape|area|zone|box|polygon|point|group|copy)(e?s)?|red|blue|.")
# After one of these, the last word is not what the thing is: "No collision", "Up to the second floor", "Key for door".
_ASIDES = re.compile(r"no|non|not|above|over|behind|under|below|(in|on)?to|from|for|in|on|at|by|near|through")
_ZONE = re.compile(r"(hill|zone|hill zone)( .)?")  # only on its own, since a "danger zone" is something else
_NUMBER = re.compile(r"\s*[-+]?\d+(\.\d*)?\s*")
_COST = re.compile(r"(?<![a-z])(?:cost|weight)[\s_=:-]*([0-9]+(?:[.,][0-9]+)?)", re.IGNORECASE)


@functools.lru_cache(4096)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).casefold()))


@functools.lru_cache(4096)
def kind_named(name: str) -> str | None:
    """The kind that a name's last word stands for: "Outer walls 2" are walls, but a "wall lamp" is not."""
    words = _telling_words(name)
    if _ZONE.fullmatch(" ".join(words_of(name))):
        return "zone"
    kind = _MEANINGS.get(words[-1]) if words and not is_aside(name) else None
    return kind or ("terrain" if _COST.search(name) else None)


@functools.lru_cache(4096)
def is_plain(name: str) -> bool:
    """Whether a name has one telling word at most, as "Walls 2" has, and "Secret wall" has not."""
    return len(_telling_words(name)) <= 1


@functools.lru_cache(4096)
def link_named(name: str) -> str | None:
    """The kind of link that a whole name stands for: "Jump links" and "Ladder 2" do, but an "item drop" does not."""
    words = "".join(_telling_words(name))
    return _LINKS.get(words) or _LINKS.get(words.removesuffix("s").removesuffix("link"))


@functools.lru_cache(4096)
def is_low(name: str) -> bool:
    """Whether it is a name such as "Low walls" or "half-height barrier"."""
    return kind_named(name) == "wall" and not _LOW.isdisjoint(words_of(name))


def is_aside(name: str) -> bool:
    return any(map(_ASIDES.fullmatch, _telling_words(name)))


def _telling_words(name: str) -> list[str]:
    words = [word for word in words_of(_COST.sub("", name)) if not _FILLER.fullmatch(word)]
    return words[1:] if words[:1] == ["is"] else words


def is_storey(key: str, value: Any) -> bool:
    """Whether a property is the number of a storey, as "floor": 1 is, which says nothing of what is floor."""
    return words_of(key)[-1:] == ("floor",) and words_of(key)[0] != "is" and bool(_NUMBER.fullmatch(str(value)))


def cost_in(name: str) -> float | None:
    """The number in a name such as "mud cost=3"."""
    found = _COST.search(name)
    return as_cost(found[1]) if found else None


def as_cost(value: Any) -> float | None:
    try:
        cost = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return cost if 0 < cost < math.inf and not isinstance(value, bool) else None


def as_flag(value: Any) -> bool | None:
    return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(
        str(value).strip().lower()
    )
