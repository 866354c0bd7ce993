"""Optional dependencies."""

from importlib import import_module
from typing import Any

from fieldcraft.core.errors import FieldcraftError


class MissingExtraError(FieldcraftError):
    """An optional dependency is not installed."""


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name or module}, which is not installed. Run: pip install 'fieldcraft[{extra}]'"
        ) from None
