"""A file on its way to becoming a level."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fieldcraft.core.errors import LevelError
from fieldcraft.core.files import decode_text, read_bytes
from fieldcraft.levels import limits


@dataclass(frozen=True)
class Source:
    """What every reader is given. A reader's errors name the place; `load_level` puts the file's name in front."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    def bytes(self) -> bytes:
        return read_bytes(self.path, limits.FILE_BYTES)

    def text(self) -> str:
        return decode_text(self.bytes())

    def json(self) -> Any:
        try:
            return json.loads(self.text())
        except json.JSONDecodeError as error:
            raise LevelError(f"line {error.lineno}, column {error.colno}: this is not JSON: {error.msg}.") from None
