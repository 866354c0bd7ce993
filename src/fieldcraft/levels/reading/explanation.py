"""Puts into words what each part of a map was taken as, and why."""

from collections import defaultdict

from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.common_names import KINDS
from fieldcraft.levels.reading.parsed_map import MapFeature

_BECAUSE = {
    "option": "of {}",
    "kind": "the kind is {}",
    "property": "of the property {}",
    "class": "of the class {}",
    "name": "of the name {}",
    "layer": "of the layer's name {}",
    "colour": "of the colour {}",
    "other": "{}",
}
_ORDER = (*KINDS[:2], "low wall", *KINDS[2:], "link", "left out")
_EXAMPLES = 3


def explain(features: list[MapFeature]) -> list[str]:
    """A line for the features that share a kind, a layer and a reason."""
    groups: dict[tuple[str, tuple[str, ...], str, str], list[MapFeature]] = defaultdict(list)
    for feature in features:
        basis, label = feature.reason
        kind = feature.kind if feature.kind != "ignore" else None
        if kind in ("wall", "pit", "door") and not feature.may_block:
            kind, basis, label = None, "other", "its collision shapes or its properties say what blocks"
        kind = "low wall" if kind == "wall" and feature.is_low else kind
        title = kind or ("link" if feature.link else feature.marker) or "left out"
        groups[title, feature.layers, basis, label * (basis != "name")].append(feature)
        if kind and feature.link:
            groups["link", feature.layers, "other", "it is called so"].append(feature)
        if kind and feature.marker:
            groups[feature.marker, feature.layers, "other", "it is called so"].append(feature)
    lines = []
    for (kind, layers, how, label), some in sorted(groups.items(), key=lambda group: _ORDER.index(group[0][0])):
        where = f" in '{'/'.join(reversed(layers))}'" if layers else ""
        quoted = label if how in ("option", "other") else _listed([feature.reason.label for feature in some])
        costs = sorted({feature.cost for feature in some if feature.cost})
        span = " to ".join(dict.fromkeys(f"{cost:g}" for cost in costs[:1] + costs[-1:]))
        title = f"{kind} at a cost of {span}" if costs else kind
        lines.append(f"{title}: {_counted(some, how)}{where}, because {_BECAUSE[how].format(quoted)}")
    return lines


def _counted(features: list[MapFeature], basis: str) -> str:
    names = [] if basis in ("name", "class") else [one.name or one.classes[0] for one in features if one.names]
    if all(isinstance(feature.shape, GridCells) for feature in features):
        what = "cells"
    else:
        what = f"{len(features)} shape{'s' * (len(features) > 1)}"
    return f"{what} ({_listed(names)})" if names else what


def _listed(labels: list[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    more = f" and {len(distinct) - _EXAMPLES} more" if len(distinct) > _EXAMPLES else ""
    return ", ".join(repr(label[:60]) for label in distinct[:_EXAMPLES]) + more
