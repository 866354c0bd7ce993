"""Parses TOML files, and finds the line of a key for error messages, since `tomllib` keeps no line numbers."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from fieldcraft.core.errors import FieldcraftError

MAX_TOML_BYTES = 2**20

_HEADER = re.compile(r"""\s*\[\[?\s*["']?([\w.-]+)["']?\s*\]\]?\s*(#.*)?$""")


@dataclass(frozen=True)
class TomlFile:
    name: str
    text: str

    def parse(self, error: type[FieldcraftError]) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except ValueError as problem:
            usual = "Text needs straight quotes, and a number a digit on each side of its point."
            advice = "Retype its no-break spaces as plain ones." if "\xa0" in self.text else usual
            raise error(f"{self.name}: this is not valid TOML: {problem}. {advice}") from None
        except RecursionError:
            raise error(f"{self.name}: its values are nested too deeply.") from None

    def has_table(self, table: str) -> bool:
        return any(header and header[1] == table for header in map(_HEADER.match, self.text.split("\n")))

    def place(self, key: str | None = None, table: str = "", index: int = 0) -> str:
        """The file and line of a key of the `index`th table of that name; failing that, for the table's header."""
        assignment = re.compile(rf"""\s*(\[\[?\s*)?["']?{re.escape(key or "")}["']?\s*[=.\]]""")
        inside, seen, found = table == "", 0, None
        for number, line in enumerate(self.text.split("\n"), start=1):
            header = _HEADER.match(line)
            if key and assignment.match(line) and (inside if header is None else table == ""):
                return f"{self.name}, line {number}"
            if header:
                inside = header[1] == table and seen == index
                seen += header[1] == table
                found = number if inside else found
        return f"{self.name}, line {found}" if found else self.name
