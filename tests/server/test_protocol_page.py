"""docs/protocol.md is true: its conversation runs, and its tables are the server's methods and limits."""

import dataclasses
import inspect
import json
import re

import pytest
from support.manual import blocks, rows, text_of

import fieldcraft as fc
from fieldcraft.server.service import PROTOCOL
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.methods import all_methods

PAGE = "docs/protocol.md"
METHODS = {name: inspect.signature(method).parameters for name, method in all_methods(ServiceLimits()).items()}


def assert_within(shown, answer):
    if isinstance(shown, dict):
        for key, value in shown.items():
            assert_within(value, answer[key])
    elif isinstance(shown, list):
        for pair in zip(shown, answer, strict=True):
            assert_within(*pair)
    else:
        assert answer == (pytest.approx(shown, abs=0.005) if type(shown) in (int, float) else shown)


def test_the_conversation_runs(server):
    text = "".join(text for language, text, _ in blocks(PAGE) if language == "text")
    turns = re.findall(r"^--> (.*?)^<-- (.*?)$", text, re.MULTILINE | re.DOTALL)
    assert len(turns) == text.count("-->") > 5
    with server.client() as client:
        for message, shown in turns:
            assert_within(json.loads(shown), json.loads(client.exchange(message)))


def test_the_page_has_the_version_and_every_limit():
    assert f"**version {PROTOCOL}**" in text_of(PAGE)
    stated = {name: int(cells[0].replace(",", "")) for name, cells in rows(PAGE, "Access and limits").items()}
    assert stated == dataclasses.asdict(ServiceLimits())


def test_the_page_has_every_method_with_what_it_needs():
    listed, kind = {}, None
    for first, cell in re.findall(r"^\| (?:`(\w+)` )?\| (.*?) \|", text_of(PAGE), re.MULTILINE):
        kind = first or kind
        listed |= {f"{kind}.{name}": re.findall(r"\w+", needs) for name, needs in re.findall(r"`(\w+)\((.*?)\)`", cell)}
    assert listed == {
        name: [key for key, each in parameters.items() if each.default is each.empty and key not in (kind, "others")]
        for name, parameters in METHODS.items()
        for kind, verb in [name.split(".")]
        if verb != "close"
    }


@pytest.mark.parametrize("made", [fc.Navigator, fc.Crowd, fc.Analysis, fc.Squad])
def test_all_of_the_library_is_offered_but_what_the_page_leaves_out(made):
    left_out = {"threads", "cache", "record", "plan"}
    assert all(re.search(rf"[`.]{name}`", text_of(PAGE)) for name in left_out)
    otherwise = {"set_positions", "self", "nav", "ground", "overrides"}  # a parameter of `step`; handles; settings
    missing = []
    for name, function in inspect.getmembers(made, inspect.isfunction):
        method = f"{made.__name__.lower()}.{'create' if name == '__init__' else name}"
        if "._" not in method and name not in left_out | otherwise:
            wanted = inspect.signature(function).parameters.keys() - left_out - otherwise
            missing += [(method, key) for key in wanted - METHODS[method].keys()] if method in METHODS else [method]
    assert missing == []
