"""The names given with --walls, --floor and the like, and the list of names that a file offers."""

import difflib
import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.reading.names import as_flag, meaning
from fieldcraft.levels.reading.options import Options
from fieldcraft.levels.reading.sketch import Piece

Choice = tuple[str, float | None]  # a kind or "ignore", and a cost

_LISTED = 20


def own_labels(piece: Piece) -> list[str]:
    """Every name that picks a piece out, other than those of its layers."""
    simple = [(key, value) for key, value in piece.properties.items() if isinstance(value, str | int | float)]
    return [
        *piece.names,
        *(f"{key}={value}" for key, value in simple),
        *(key for key, value in simple if as_flag(value) is not False),
        *(value for key, value in simple if key == "kind" and isinstance(value, str)),
        *([piece.colour] if piece.colour else []),
    ]


def layer_labels(piece: Piece, depth: int) -> list[str]:
    """A layer's name, and its path through the groups round it."""
    return [piece.layers[depth], "/".join(reversed(piece.layers[depth:]))]


class Selection:
    """Which labels the options pick, in any letter case. Raises if an option picks nothing."""

    def __init__(self, pieces: list[Piece], options: Options) -> None:
        wishes: list[tuple[str, str, Choice]] = [
            *(("floor", name, ("floor", None)) for name in options.floor),
            *(("terrain", name, ("terrain", cost)) for name, cost in options.terrain.items()),
            *(("pits", name, ("pit", None)) for name in options.pits),
            *(("walls", name, ("wall", None)) for name in options.walls),
            *(("ignore", name, ("ignore", None)) for name in options.ignore),
        ]
        # The kinds whose common layer names no longer count. Whoever walks on "Walls" has another use for that word.
        self.overruled = {kind for _, _, (kind, _) in wishes} - {"terrain"}
        self.overruled |= {"wall" for name in options.floor if meaning(name) == "wall"}
        self._chosen: dict[str, Choice] = {}
        if not wishes:
            return
        labels = {label for piece in pieces for label in own_labels(piece)}
        for piece in {piece.layers: piece for piece in pieces}.values():
            labels.update(label for depth in range(len(piece.layers)) for label in layer_labels(piece, depth))
        folded = {label: _folded(label) for label in labels}
        for option, wish, choice in wishes:
            for name in [wish] if _folded(wish) in folded.values() else wish.split(","):
                found = _matching(_folded(name), folded)
                if not found:
                    nearest = difflib.get_close_matches(name, sorted(labels)[:5000], 1)
                    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
                    raise LevelError(f"--{option} '{name.strip()}' matches no shape.{hint} {contents(pieces)}")
                self._chosen.update(dict.fromkeys(found, choice))

    def __bool__(self) -> bool:
        return bool(self._chosen)

    def ignores(self, piece: Piece) -> bool:
        if "ignore" not in self.overruled:
            return False
        layers = (label for depth in range(len(piece.layers)) for label in layer_labels(piece, depth))
        return any(self._chosen.get(label) == ("ignore", None) for label in (*own_labels(piece), *layers))

    def of(self, labels: Iterable[str]) -> Choice | None:
        return next((self._chosen[label] for label in labels if label in self._chosen), None)


def contents(pieces: list[Piece]) -> str:
    """What the file holds, as names that the options accept."""
    properties = (
        f"{key}={value}"
        for piece in pieces
        for key, value in piece.properties.items()
        if isinstance(value, str | int | float) and key not in ("id", "tile")
    )
    parts = {
        "layers": Counter("/".join(reversed(piece.layers)) for piece in pieces if piece.layers),
        "classes and names": Counter(name for piece in pieces for name in piece.names),
        "properties": Counter(properties),
        "colours": Counter(piece.colour for piece in pieces if piece.colour),
        "tiles": Counter(f"tile={piece.properties['tile']}" for piece in pieces if "tile" in piece.properties),
    }
    lines = [
        f"\n  {title}: {', '.join(repr(name[:60]) for name, _ in found.most_common(_LISTED))}"
        + (f" and {len(found) - _LISTED} more" if len(found) > _LISTED else "")
        for title, found in parts.items()
        if found
    ]
    return "The file holds:" + "".join(lines) if lines else "Nothing in the file has a name; '*' picks every shape."


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _matching(name: str, folded: dict[str, str]) -> list[str]:
    exact = [label for label, plain in folded.items() if plain == name]
    if exact or not re.search(r"[*?]", name):
        return exact
    return [label for label, plain in folded.items() if fnmatch.fnmatchcase(plain, name)]
