"""Turns the names, files and folders on a command line into entries, each with a label of its own."""

import contextlib
import dataclasses
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fieldcraft.brain.python.files import printable, read_python_file, split_spec
from fieldcraft.brain.rule_files.team import RuleTeam, bundled_teams, load_team
from fieldcraft.core.errors import FieldcraftError, FileError, TeamError, suggest
from fieldcraft.core.files import read_text
from fieldcraft.core.toml_files import MAX_TOML_BYTES, TomlFile
from fieldcraft.lab.running.jobs import DEFAULT_TIMEOUT, Entrant, digest_of
from fieldcraft.lab.running.supervisor import Supervisor

_LONGEST_NAME = 80


@dataclass(frozen=True)
class Entry:
    """An entrant in a tournament. Its label is unique there; its digest changes with its files, but not their place."""

    label: str
    source: str
    digest: str
    entrant: Entrant


def gather_entries(
    sources: Sequence[str], *, timeout: float = DEFAULT_TIMEOUT, ban_extending: bool = False
) -> list[Entry]:
    """A team that is not there is an error. One that is there but does not load is an entrant with a fault."""
    specs = [spec for source in sources for spec in _expand(source)]
    with contextlib.closing(Supervisor(announces=True)) as supervisor:
        entrants = [_load(spec, ban_extending) for spec in specs]
        entrants = [supervisor.examine(e, timeout) if e.is_python and not e.fault else e for e in entrants]
    entrants = [dataclasses.replace(e, name=printable(e.name).strip()[:_LONGEST_NAME] or "(no name)") for e in entrants]

    entries, copies = [], Counter[str]()
    for spec, entrant, label in zip(specs, entrants, _labels(specs, entrants), strict=True):
        content = _content(entrant)
        copies[content] += 1
        entries.append(Entry(label, printable(spec), digest_of(content, copies[content]), entrant))
    return entries


def stored_label(digest: str, entrants: Mapping[str, Entrant]) -> str:
    """A label for one of a database's entrants, which are given by digest: the name, its file and its copy's number."""

    def place(entrant: Entrant) -> str:
        file = entrant.sources[0].name if entrant.sources else ""
        return f"{file}:{entrant.class_name}" if entrant.class_name else file

    own = entrants[digest]
    namesakes = [other for other in entrants.values() if other.name.casefold() == own.name.casefold()]
    is_bundled = own.name in bundled_teams() and own.sources == load_team(own.name).sources
    label = own.name
    if not is_bundled and any(place(other) != place(own) for other in namesakes):
        label += f" ({printable(place(own))})"
    copies = (digest_of(_content(own), number + 1) for number in range(len(namesakes)))
    twins = [key for key in copies if key in entrants and place(entrants[key]) == place(own)]
    return f"{label} #{twins.index(digest) + 1}" if digest in twins[1:] else label


def _content(entrant: Entrant) -> str:
    return digest_of(entrant.name, [file.text for file in entrant.sources], entrant.class_name, entrant.fault)


def _expand(source: str) -> Iterator[str]:
    path = (split_spec(source) or (source,))[0]
    if source in bundled_teams():
        yield source
    elif os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on a very long name
        try:
            found = sorted(p for p in Path(source).iterdir() if p.suffix.lower() in (".toml", ".py") and not p.is_dir())
        except OSError as error:
            raise FileError(f"{source}: cannot be read: {error.strerror}.") from None
        found = [file for file in found if not file.name.startswith((".", "_")) and file.name != "pyproject.toml"]
        if not found:
            raise TeamError(f"{source}: the folder has no .toml or .py file. Put the entries directly in it.")
        yield from map(str, found)
    elif os.path.exists(path):  # noqa: PTH110
        yield source
    elif Path(path).suffix:
        raise FileError(f"{path}: there is no such file. Check the path.")
    else:
        raise TeamError(f"There is no team '{source}'. {suggest(source, bundled_teams())} Or give a file or a folder.")


def _load(spec: str, ban_extending: bool) -> Entrant:
    path, class_name = split_spec(spec) or (spec, None)
    name = class_name or Path(path).stem
    try:
        if class_name is not None:
            return Entrant(name, (TomlFile(path, read_python_file(path, class_name).text),), class_name)
        team = load_team(spec)
    except FieldcraftError as error:
        sources: tuple[TomlFile, ...] = ()
        with contextlib.suppress(FileError):
            sources = (TomlFile(path, read_text(path, MAX_TOML_BYTES)),)
        return Entrant(name, sources, fault=printable(str(error)))
    if ban_extending and spec not in bundled_teams() and _leans_on_bundled(team):
        return Entrant(team.name, team.sources, fault=printable(f"{spec}: it extends a bundled team, which is banned."))
    return Entrant.of(team)


def _leans_on_bundled(team: RuleTeam) -> bool:
    """By name, or by the path of the bundled file or of a plain copy."""
    bundled = {load_team(name).sources[0].text for name in bundled_teams()}
    return team.extends_bundled or any(file.text in bundled for file in team.sources[1:])


def _labels(specs: Sequence[str], entrants: Sequence[Entrant]) -> Iterator[str]:
    """The team's name; where that is shared, with its file; where even that is, with a number."""
    names = Counter(entrant.name.casefold() for entrant in entrants)
    files = Counter(Path(spec).name for spec in set(specs))
    taken: set[str] = set()
    for spec, entrant in zip(specs, entrants, strict=True):
        wanted = entrant.name
        if names[wanted.casefold()] > 1 and spec not in bundled_teams():
            wanted += f" ({printable(Path(spec).name if files[Path(spec).name] == 1 else spec)})"
        label, number = wanted, 1
        while label.casefold() in taken:
            number += 1
            label = f"{wanted} #{number}"
        taken.add(label.casefold())
        yield label
