"""XML from strangers: no entities, nothing fetched, and limits on size and depth."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.reading.source import too_deep

_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")
_CUT_OFF = {expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN}


@dataclass(frozen=True)
class Markup:
    """Names have lost their prefixes: <dia:layer> is "layer", and inkscape:label is "label"."""

    root: Element
    lines: dict[Element, int]

    def place(self, element: Element) -> str:
        return f"line {self.lines[element]}"


def parse_xml(text: str) -> Markup:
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
    return Markup(builder.close(), lines)
