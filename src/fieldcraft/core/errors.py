"""Defines the errors for a user's mistakes. Each message names the place, the cause and any remedy."""

import difflib
from collections.abc import Iterable


class FieldcraftError(Exception):
    """Base class of every error that Fieldcraft raises for bad input."""


class ArgumentError(FieldcraftError, ValueError):
    """A function was given a value that it cannot use."""


class FileError(FieldcraftError):
    """A file cannot be read or written."""


class LevelError(FieldcraftError):
    """A level is malformed, or cannot be played on."""


class SettingsError(FieldcraftError):
    """A setting is unknown or out of range."""


class TeamError(FieldcraftError):
    """A team cannot be loaded, or gave an impossible order."""


class ReplayError(FieldcraftError):
    """A replay is damaged, or comes from a newer format."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or lists them all."""
    known = list(choices)
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."
