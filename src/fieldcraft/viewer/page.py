"""Makes a page from a Jinja template: one HTML file with its styles, scripts and data inside."""

import base64
import functools
import json
import re
import struct
import zlib
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def render_page(template: str, **values: Any) -> str:
    """Fill in a template of `web/`. Every value is escaped, so users' text stays text."""
    return _templates().get_template(template).render(values).encode(errors="replace").decode()  # no lone surrogates


@functools.cache
def _templates() -> jinja2.Environment:
    loader, strict = jinja2.FileSystemLoader(_WEB), jinja2.StrictUndefined
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=strict, trim_blocks=True)
    templates.globals |= {"web_file": web_file, "bundle": bundle, "pack": pack}
    templates.filters["as"] = format
    return templates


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
