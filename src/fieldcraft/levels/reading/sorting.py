"""Giving each piece of a sketch its kind: by the options, by common names, and failing those by colour or nesting."""

from difflib import get_close_matches

import shapely

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.level import TEAMS
from fieldcraft.levels.reading.guessing import by_colour, guess, unclear
from fieldcraft.levels.reading.names import KINDS, MARKERS, as_cost, as_flag, cost_in, meaning, words_of
from fieldcraft.levels.reading.selection import Choice, Selection, layer_labels, own_labels
from fieldcraft.levels.reading.sketch import Cells, Piece, Sketch
from fieldcraft.levels.reading.source import Source

_SOLID = ("floor", "wall", "pit")


def sort_pieces(sketch: Sketch, source: Source) -> None:
    """Set `kind` and `cost` on each piece that has a part in the level."""
    if not sketch.pieces:
        raise LevelError("the map has no geometry: there is not one tile or shape in it. Draw a floor or some walls.")
    selection = Selection(sketch.pieces, source.options)
    for piece in sketch.pieces:
        piece.kind, piece.cost = _choice(piece, selection) or (None, None)
        _price(piece, sketch, source)
        if piece.kind in (None, "floor") and piece.fallback == "wall" and piece.layers:
            piece.kind = "wall"  # a collision shape blocks, even on a tile of the floor
        elif piece.kind is None and not (piece.fallback == "floor" and "floor" in selection.overruled):
            piece.kind = piece.fallback
    _check_spelling(sketch.pieces)
    if sketch.may_guess:
        guess(sketch, source)
    if not any(piece.kind in (*_SOLID, "terrain") for piece in sketch.pieces):
        raise unclear(sketch)


def is_declared(piece: Piece) -> bool:
    """Whether the author wrote the piece's kind out, so that a fault in it is an error and no mere coincidence."""
    return str(piece.properties.get("kind", "")).strip().lower() in KINDS


def team_of(piece: Piece) -> str:
    """What its `team` says, or else the colour in its name or its layer's, or else nothing."""
    named = (word for name in (*piece.names, *piece.layers) for word in words_of(name) if word in TEAMS)
    return str(piece.properties.get("team") or next(named, "")).strip().lower()


def _choice(piece: Piece, selection: Selection) -> Choice | None:
    """The nearest label wins: the piece's own, then its layer's, then each group's outwards."""
    if selection.ignores(piece):
        return "ignore", None
    if selection and (chosen := selection.of(own_labels(piece))):
        return chosen
    by_layer = _layer_choice(piece, selection)
    if kind := _stated_kind(piece):
        return kind, None
    named = next((kind for name in piece.names if (kind := meaning(name)) and _suits(piece, kind)), None)
    # In a layer of walls, a shape called "floor" or "flag" is still something to collide with.
    if named and (by_layer != ("wall", None) or named in ("door", "pit") or not _has_extent(piece)):
        return named, None
    return by_layer


def _layer_choice(piece: Piece, selection: Selection) -> Choice | None:
    for depth, layer in enumerate(piece.layers):
        if selection and (chosen := selection.of(layer_labels(piece, depth))):
            return chosen
        if (kind := meaning(layer)) and kind not in selection.overruled and _suits(piece, kind):
            return kind, None
    return None


def _stated_kind(piece: Piece) -> str | None:
    """From `kind`, or from a property such as `collides` or `walkable`."""
    written = piece.properties.get("kind")
    if isinstance(written, str) and (kind := meaning(written)) and (is_declared(piece) or _suits(piece, kind)):
        return kind
    for key, value in piece.properties.items():
        if (kind := meaning(key)) in _SOLID and (flag := as_flag(value)) is not None:
            if flag or kind == "floor":
                return kind if flag else "wall"
            if kind == "wall":
                piece.may_block = False
    return None


def _suits(piece: Piece, kind: str) -> bool:
    """Many maps have a "Base" layer or a "spawn" that is nothing to do with our teams."""
    if kind not in MARKERS:
        return True
    return not isinstance(piece.shape, Cells) and (kind in ("flag", "item") or team_of(piece) in TEAMS)


def _has_extent(piece: Piece) -> bool:
    return isinstance(piece.shape, Cells) or bool(shapely.get_dimensions(piece.shape))


def _check_spelling(pieces: list[Piece]) -> None:
    """Among kinds of ours, one that is nearly ours is a slip."""
    if any(map(is_declared, pieces)):
        for piece in pieces:
            written = piece.properties.get("kind")
            if piece.kind is None and isinstance(written, str) and get_close_matches(written.lower(), KINDS, 1, 0.7):
                raise LevelError(f"{piece.place}: there is no kind '{written}'. {suggest(written, KINDS)}")


def _price(piece: Piece, sketch: Sketch, source: Source) -> None:
    if piece.cost is not None or piece.kind not in (None, "floor", "terrain"):
        return
    written = piece.properties.get("cost", piece.properties.get("weight"))
    piece.cost = as_cost(written)
    if piece.cost is None and piece.kind == "terrain" and is_declared(piece) and not sketch.grey_is_cost:
        raise LevelError(f"{piece.place}: terrain needs a 'cost' above zero, not {written!r}.")
    if piece.cost is None and written is not None:
        source.warn(f"{piece.place}: the cost {written!r} is left out, because it is not a number above zero.")
    piece.cost = piece.cost or next(filter(None, map(cost_in, (*piece.names, *piece.layers))), None)
    if piece.cost is not None:
        piece.kind = piece.kind or ("floor" if piece.fallback == "floor" else "terrain")
    elif piece.kind == "terrain":
        piece.kind, piece.cost = by_colour(piece, sketch) if sketch.grey_is_cost else (None, None)
