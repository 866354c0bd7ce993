"""Works out each SVG element's style, from its attributes, the style sheets and its ancestors."""

import functools
import re
from collections import Counter
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import svgelements as svg

from fieldcraft.levels import limits
from fieldcraft.levels.reading.source_file import number

Style: TypeAlias = dict[str, str]

INHERITED = {
    "color": "black",
    "fill": "black",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "clip-rule": "nonzero",
    "font-size": "16",
    "stroke": "none",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "stroke-miterlimit": "4",
    "stroke-dasharray": "none",
    "stroke-dashoffset": "0",
    "paint-order": "normal",
    "visibility": "visible",
    **dict.fromkeys(("marker", "marker-start", "marker-mid", "marker-end"), "none"),
}
_NUMBERS = (
    "stroke-dasharray",
    "stroke-dashoffset",
    "stroke-width",
    "stroke-miterlimit",
    "stroke-opacity",
    "fill-opacity",
)
_IMPORTANT = re.compile(r"\s*!\s*important$", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(\*/|$)", re.DOTALL)
_LENGTH = re.compile(r"\s*(.*?[\d.])\s*([a-zA-Z]*|%)\s*")
_UNITS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6, "pt": 96 / 72, "pc": 16}


class StyleSheets:
    """The rules of a drawing's <style> elements, matched to its other elements."""

    def __init__(self, root: Element, unread: Counter[str]) -> None:
        self._matched: dict[Element, list[tuple[Style, Style]]] = {}
        if text := "\n".join("".join(element.itertext()) for element in root.iter("style")).strip():
            self._match(text, root, unread)

    def _match(self, text: str, root: Element, unread: Counter[str]) -> None:
        import cssselect2  # few drawings need these
        import tinycss2

        matcher: Any = cssselect2.Matcher()
        rules = tinycss2.parse_stylesheet(text, skip_comments=True, skip_whitespace=True)
        limits.check_limit(len(rules), limits.SVG_ELEMENTS, "style rules")
        for rule in rules:
            try:
                if rule.type == "qualified-rule":
                    declarations = _declarations(tinycss2.serialize(rule.content))
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, declarations)
                elif rule.type == "error" or rule.lower_at_keyword in ("import", "media", "supports", "layer"):
                    unread["style rules"] += 1
            except (cssselect2.SelectorError, RecursionError, SyntaxError, MemoryError):  # it compiles them to Python
                unread["style rules"] += 1
        for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
            if found := [declarations for _, _, pseudo, declarations in matcher.match(wrapper) if not pseudo]:
                self._matched[wrapper.etree_element] = found

    def own(self, element: Element) -> Style:
        """An element's attributes, overlaid with the rules that it matches and with its `style`."""
        rules = self._matched.get(element, [])
        if "style" in element.attrib:
            rules = [*rules, _declarations(element.attrib["style"])]
        style = dict(element.attrib)
        for importance in (0, 1):
            for rule in rules:
                style |= rule[importance]
        return style


def inherited(outer: Style, own: Style) -> Style:
    changes = {key: own[key].strip() for key in own.keys() & INHERITED.keys() if _is_valid(key, own[key])}
    if "font-size" in changes:
        size = length(outer["font-size"])
        changes["font-size"] = repr(
            length(changes["font-size"], size, size) if is_length(changes["font-size"]) else size
        )
    return outer | changes if changes else outer


@functools.lru_cache(1024)
def _is_valid(key: str, text: str) -> bool:
    """Renderers pass over a value that makes no sense, and some editors write "null" for each one that is not set."""
    text = text.strip().lower()
    if key in _NUMBERS and text != "none":
        return bool(text) and all(map(is_length, text.replace(",", " ").split()))
    if key in ("fill", "stroke", "color") and text.isalpha() and text not in ("black", "currentcolor"):
        return colour_of(text)[0] != "#000000"  # which the library gives for a name that it does not know
    return text not in ("", "inherit", "unset", "null", "undefined") and (text != "none" or key not in _NUMBERS[1:])


def is_length(text: str) -> bool:
    return bool(_LENGTH.fullmatch(text[:100]))


@functools.lru_cache(1024)
def _declarations(text: str) -> tuple[Style, Style]:
    """The ordinary declarations in a rule, and those marked !important."""
    found: tuple[Style, Style] = {}, {}
    for declaration in _COMMENT.sub("", text).split(";"):
        key, colon, value = declaration.partition(":")
        value, is_important = _IMPORTANT.subn("", value.strip())
        if colon:
            found[is_important][key.strip().lower()] = value
    return found


@functools.lru_cache(1024)
def length(text: str, whole: float = 0.0, font_size: float = 16.0) -> float:
    """In user units. A percentage is of `whole`."""
    try:
        value = float(text)
    except ValueError:
        parts = _LENGTH.fullmatch(text[:100])
        units = _UNITS | {"%": whole / 100, "em": font_size, "ex": font_size / 2, "rem": 16}
        if not parts or parts[2].lower() not in units:
            return number(text, "a length")
        value = number(parts[1], "a length") * units[parts[2].lower()]
    return number(value, "a length")


def fraction(text: str) -> float:
    """An opacity."""
    return 1.0 if text == "1" or not is_length(text) else min(max(length(text, 1), 0), 1)


@functools.lru_cache(1024)
def colour_of(text: str) -> tuple[str | None, float]:
    """A paint's "#rrggbb", if it is a plain colour, and its opacity."""
    text = text.lower()
    if text in ("none", "transparent"):
        return None, 0.0
    if text.startswith(("url(", "var(", "context-")):
        return None, 1.0
    if text.startswith(("rgb", "hsl")):  # the library knows only the forms with commas
        terms = re.split(r"[\s,/]+", text.partition("(")[2].partition(")")[0].strip())
        opacity = fraction(terms[3]) if len(terms) > 3 else 1.0
        return svg.Color(f"{text[:3]}({','.join(terms[:3])})").hexrgb, opacity
    colour = svg.Color(text.split()[0])
    return colour.hexrgb, colour.opacity
