"""The shell of every page: one HTML file with its styles, scripts and data inside, which asks nothing of a network."""

import base64
import json
import re
import struct
import zlib
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)
_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"
    "%3Cpath d='M3 1h2v1l9 3.500L5 9v6H3z' fill='%23f0b429'/%3E%3C/svg%3E"
)


def render_page(title: str, body: str, *, styles: Sequence[str] = (), script: str = "", data: Any = None) -> str:
    """A whole page.

    Args:
        title: plain text.
        body: HTML, in which the caller has escaped users' text.
        styles: files in `web/`, which follow `base.css`.
        script: the module in `web/` that runs the page.
        data: JSON and NumPy arrays, for the script to read with `loadData`.
    """
    css = "".join(map(web_file, ("base.css", *styles)))
    parts = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{escape(title)}</title>\n<link rel="icon" href="{_ICON}">\n<style>\n{css}</style>\n</head>\n<body>',
        body,
    ]
    if data is not None:
        parts.append(f'<script id="data" type="application/octet-stream">{pack(data)}</script>')
    if script:
        parts.append(
            f'<noscript>This page needs JavaScript.</noscript>\n<script type="module">\n{bundle(script)}</script>'
        )
    return "\n".join([*parts, "</body>\n</html>\n"]).encode(errors="replace").decode()  # no lone surrogates


def html_table(heads: Sequence[str], rows: Iterable[Sequence[object]], attributes: Sequence[str] = ()) -> str:
    """A table in which every cell is text. `attributes` are markup for each row's tag."""

    def line(cells: Sequence[object], tag: str, marks: str = "") -> str:
        return f"<tr{marks}>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "\n".join(line(row, "td", attributes[k] if attributes else "") for k, row in enumerate(rows))
    return f'<div class="scroll"><table><thead>{line(heads, "th")}</thead><tbody>\n{body}</tbody></table></div>'


def framed(page: str, height: int) -> str:
    """A page in a frame, for a notebook's cell."""
    style = f"width:100%;height:{height}px;border:0;border-radius:8px"
    return f'<iframe srcdoc="{escape(page)}" sandbox="allow-scripts" allowfullscreen style="{style}"></iframe>'


def web_file(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def bundle(entry: str) -> str:
    """A module and those it imports as one script, each in a scope of its own. Only named imports are understood."""
    done: dict[str, str] = {}

    def add(path: Path) -> str:
        name = path.resolve().relative_to(_WEB.resolve()).as_posix()
        if name not in done:
            source = _IMPORT.sub(lambda found: f"const {found[1]} = {add(path.parent / found[2])};\n", web_file(name))
            exports = ", ".join(found[2] for found in _EXPORT.finditer(source))
            body = _EXPORT.sub(r"\1", source)
            done[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'
        return f'modules["{name}"]'

    add(_WEB / entry)
    return "const modules = {};\n" + "".join(done.values())


def pack(data: Any) -> str:
    """Base64 of a zlib stream: the length of some JSON, the JSON, then the arrays that it points to."""
    blob = bytearray()

    def place(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        array = np.ascontiguousarray(value, value.dtype.newbyteorder("<")).ravel()
        pointer = {"$array": array.dtype.str[1:], "start": len(blob), "length": array.size}
        # All the first bytes, then all the second ones: numbers that are alike then compress.
        blob.extend(array.view(np.uint8).reshape(-1, array.itemsize).T.tobytes())
        return pointer

    text = json.dumps(data, default=place, allow_nan=False, separators=(",", ":")).encode()
    return base64.b64encode(zlib.compress(struct.pack("<I", len(text)) + text + blob)).decode()
