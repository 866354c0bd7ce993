"""Everything that is public, as lines of text."""

import dataclasses
import enum
import functools
import inspect
import typing

import typer

import fieldcraft as fc
from fieldcraft.cli.main import app

MADE_BY_THE_LIBRARY = {"Plan", "Route", "Routes", "Scene", "TeamView"}  # their constructors are not public


def is_ours(value):
    return inspect.isclass(value) and value.__module__.startswith("fieldcraft.")


def members(kind):
    """Its public methods and properties, as functions, with those that it inherits from classes of ours."""
    found = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        for name, value in vars(base).items():
            function = next(filter(None, (getattr(value, way, None) for way in ("fget", "func", "__func__"))), value)
            if inspect.isfunction(function) and not name.startswith("_"):
                found[name] = function, isinstance(value, property | functools.cached_property)
    return found


def annotations(kind):
    return {name: hint for name, hint in inspect.get_annotations(kind).items() if not name.startswith("_")}


def returned_types(value):
    """The classes of ours that a function returns, or that a class holds or returns."""
    if inspect.isclass(value):
        hints = [*annotations(value).values()]
        hints += [function.__annotations__.get("return") for function, _ in members(value).values()]
    else:
        hints = [getattr(value, "__annotations__", {}).get("return")]
    while hints:
        hint = hints.pop()
        if isinstance(hint, str):  # a class that is defined further down
            hint = getattr(inspect.getmodule(value), hint, None)
        hints.extend(typing.get_args(hint))
        if is_ours(hint):
            yield hint


def public_objects(package):
    """Its exports by name, and after them the types that can be reached only as results."""
    found = {f"{package.__name__}.{name}": getattr(package, name) for name in sorted(package.__all__)}
    waiting, known = list(found.values()), [*found.values(), *(getattr(fc, name) for name in fc.__all__)]
    while waiting:
        for kind in returned_types(waiting.pop(0)):
            if kind not in known:
                found[f"<returned> {kind.__name__}"] = kind
                known.append(kind)
                waiting.append(kind)
    return found


def signature(function):
    """Names, order and defaults, which are what a caller depends on."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    return str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))


def python_lines(package, samples=()):
    """`samples` are instances, for the attributes that no class declares."""
    for name, value in public_objects(package).items():
        if not inspect.isclass(value):
            yield name + signature(value) if callable(value) else name
        elif issubclass(value, enum.Enum):
            yield f"{name}: {' '.join(member.value for member in value)}"
        else:
            is_made = name.startswith("<") or value.__name__ in MADE_BY_THE_LIBRARY or issubclass(value, Exception)
            yield name if is_made else name + signature(value)
            fields = {*annotations(value), *(key for s in samples if type(s) is value for key in vars(s))}
            fields |= {field.name for field in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else set()
            lines = {field: field for field in fields if not field.startswith("_")}
            lines |= {key: key if is_value else key + signature(f) for key, (f, is_value) in members(value).items()}
            yield from (f"    .{lines[key]}" for key in sorted(lines))


def command_lines(command=None, name="fieldcraft"):
    command = command or typer.main.get_command(app)
    arguments = [p.metavar or p.name for p in command.params if p.param_type_name == "argument"]
    yield " ".join([name, *arguments])
    for option in sorted(command.params, key=lambda option: option.opts):
        if option.param_type_name == "option":
            default = "" if option.default is None or option.is_flag else f" = {option.default}"
            yield f"    {' '.join([*option.opts, *filter(None, [option.metavar])])}{default}"
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        yield from command_lines(inner, f"{name} {word}")


def json_keys(value, named=(), path=""):
    """The path to each key. The keys directly under those in `named` are users' names."""
    if isinstance(value, list) and value:
        return {key for item in value for key in json_keys(item, named, f"{path}[]")}
    if not isinstance(value, dict) or not value:
        return {path.rstrip("[]").lstrip(".")}
    is_named = path.rpartition(".")[2] in named
    return {key for name in value for key in json_keys(value[name], named, f"{path}.{'NAME' if is_named else name}")}
