"""Opens a level's files and parses their JSON or XML, with errors that name the place.

The files may come from strangers, so size and depth are limited, no XML entity is expanded and nothing is fetched.
"""

import contextlib
import json
import math
import re
import reprlib
import sys
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from shapely.errors import ShapelyError

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.core.errors import FieldcraftError, FileError, LevelError
from fieldcraft.core.files import decode_text, read_bytes
from fieldcraft.levels import limits
from fieldcraft.levels.reading.options import ReadOptions

_GZIP = b"\x1f\x8b"
_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")
_CUT_OFF = {expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN}


class LevelWarning(UserWarning):
    """A level was read, but perhaps not as its author meant."""


@dataclass(frozen=True)
class SourceFile:
    """A file and the options to read it with. A reader's errors name the place; `load_level` adds the file."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    part: str = ""  # what follows "#" in the name: a level of an LDtk project, or a storey
    account: list[str] = field(default_factory=list)  # the lines of `Level.explain`

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(".gz").rpartition(".")[0] or self.path.name

    def data(self, limit: int | None = None) -> bytes:
        """The content, unpacked if it is gzipped."""
        limit = limit or limits.FILE_BYTES
        data = read_bytes(self.path, limit)
        return inflate(data, limit) if data.startswith(_GZIP) else data

    def text(self, limit: int | None = None) -> str:
        text = decode_text(self.data(limit))
        if not text or text.isspace():
            raise LevelError("the file is empty.")
        return text

    def beside(self, reference: str, what: str) -> "SourceFile":
        """A file that this one refers to."""
        if "://" in reference or reference.startswith(("\\\\", "//")):
            raise LevelError(
                f"the {what} '{reference}' is on a network, and nothing is fetched. Save it beside the map."
            )
        path = self.path.parent / reference.replace("\\", "/")
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                return SourceFile(path, self.options)
            # Windows and macOS overlook letter case, so maps made there may rely on that.
            for other in sorted(path.parent.iterdir()):
                if other.name.casefold() == path.name.casefold() and other.is_file():
                    return SourceFile(other, self.options)
        raise LevelError(f"the {what} '{reference}' is missing. Put it at {path}.")

    def warn(self, message: str) -> None:
        if f"note: {message}" in self.account:
            return
        self.account.append(f"note: {message}")
        frame, depth = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("fieldcraft."):
            frame, depth = frame.f_back, depth + 1
        warnings.warn(f"{self.path}: {message}", LevelWarning, stacklevel=depth)


@contextlib.contextmanager
def within(place: str) -> Iterator[None]:
    """Say where a fault lies. A part of the file that is missing or of the wrong type shows as one of these errors."""
    prefix = f"{place}: " if place else ""
    try:
        yield
    except FileError:
        raise
    except FieldcraftError as error:
        raise LevelError(f"{prefix}{error}") from None
    except KeyError as error:
        raise LevelError(f"{prefix}{error} is missing. Save the file again from its editor.") from None
    except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError, ShapelyError) as error:
        cause = f" ({str(error).strip()[:120]})" if str(error).strip() else ""
        raise LevelError(f"{prefix}something is malformed{cause}. Save the file again from its editor.") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file ends too soon. It seems to be cut off" if cut else f"this is not JSON: {error.msg}"
        raise LevelError(f"line {error.lineno}, column {error.colno}: {cause}.") from None
    except RecursionError:
        raise too_deep() from None


def too_deep() -> LevelError:
    return LevelError(f"the nesting is deeper than the limit of {limits.NESTING} levels. Ungroup some shapes.")


def inflate(data: bytes, limit: int) -> bytes:
    """Unpack gzip or zlib data, giving up as soon as it passes `limit` bytes."""
    stream = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)
    try:
        unpacked = stream.decompress(data, limit + 1)
    except zlib.error as error:
        raise LevelError(f"the compressed data is damaged ({error}).") from None
    if len(unpacked) > limit:
        raise LevelError(f"the compressed data unpacks to more than the limit of {limit:,} bytes.")
    if not stream.eof:
        raise LevelError(f"byte {len(data)}: the compressed data ends too soon. It seems to be cut off.")
    return unpacked


def number(value: Any, what: str) -> float:
    """A finite number from JSON or from text."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not abs(result) <= MAX_COORDINATE:
        raise LevelError(f"{what} must be a number within ±{MAX_COORDINATE:g}, not {reprlib.repr(value)}.")
    return result


def whole(value: Any, what: str, least: int = 0, most: int = 2**32 - 1) -> int:
    try:
        if least <= (result := float(value)) <= most and result.is_integer():
            return int(result)
    except (TypeError, ValueError, OverflowError):
        pass
    raise LevelError(f"{what} must be a whole number from {least} to {most}, not {str(value)[:30]!r}.")


@dataclass(frozen=True)
class XmlDocument:
    """Parsed XML, whose names have lost their prefixes: <dia:layer> is "layer", and inkscape:label is "label"."""

    root: Element
    lines: dict[Element, int]

    def place(self, element: Element) -> str:
        return f"line {self.lines[element]}"


def parse_xml(text: str) -> XmlDocument:
    parser, builder = expat.ParserCreate(), TreeBuilder()
    lines: dict[Element, int] = {}
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.NESTING:
            raise too_deep()
        if len(lines) >= limits.ELEMENTS:
            raise LevelError(f"there are more XML elements than the limit of {limits.ELEMENTS:,}. Cut the map down.")
        for name in [name for name in attributes if ":" in name]:
            prefix, _, local = name.partition(":")
            value = attributes.pop(name)
            if prefix in ("inkscape", "xlink"):
                attributes.setdefault(local, value)
        lines[builder.start(tag.rpartition(":")[2], attributes)] = parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def refuse(name: str, *_: object) -> None:
        raise LevelError(f"the XML entity '{name}' is not expanded. Write its value in its place.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        # The text is decoded already, and the declaration would object to blank lines before it.
        parser.Parse(_DECLARATION.sub(r"\1", text), True)
    except expat.ExpatError as error:
        cause = expat.errors.messages[error.code]
        cause = "the file ends too soon. It seems to be cut off" if cause in _CUT_OFF else f"this is not XML: {cause}"
        raise LevelError(f"line {error.lineno}, column {error.offset + 1}: {cause}.") from None
    except LevelError as error:
        raise LevelError(f"line {parser.CurrentLineNumber}: {error}") from None
    return XmlDocument(builder.close(), lines)
