"""This module loads a Python team from `file.py:Class`. The file is kept as text, so it can be run where it is not."""

import functools
import hashlib
import linecache
import os
import re
import sys
import traceback
from dataclasses import dataclass
from types import CodeType, ModuleType

from fieldcraft.brain.python.team import Team
from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.core.files import read_text

MAX_SOURCE_BYTES = 16 * 2**20

_SPEC = re.compile(r"(.*\.py)(?::([^:/\\]*))?", re.IGNORECASE | re.DOTALL)
_LONGEST_FAULT = 400


@dataclass(frozen=True)
class PythonFile:
    name: str
    text: str
    class_name: str  # empty for the file's only team

    def run(self) -> ModuleType:
        """A new module each time, so that nothing passes from one match to the next, or between the sides."""
        module = ModuleType("fieldcraft_team_" + hashlib.sha256(self.text.encode()).hexdigest()[:12])
        module.__file__ = self.name
        sys.modules[module.__name__] = module  # dataclasses look there
        linecache.cache[self.name] = (len(self.text), None, self.text.splitlines(keepends=True), self.name)
        try:
            exec(_compiled(self.text, self.name), vars(module))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            hint = " A team is one file, and imports only installed packages." if isinstance(error, ImportError) else ""
            raise TeamError(describe_exception(error, self.name) + hint) from error
        return module

    def team_class(self, module: ModuleType) -> type[Team]:
        teams = {name: value for name, value in vars(module).items() if is_team_class(value)}
        own = [name for name, value in teams.items() if value.__module__ == module.__name__ and _decides(value)]
        if self.class_name in teams or (not self.class_name and len(own) == 1):
            return teams[self.class_name or own[0]]  # type: ignore[no-any-return]
        if self.class_name in vars(module):
            raise TeamError(f"{self.name}: {self.class_name} is not a team. Derive it from fieldcraft.Team.")
        if not own:
            raise TeamError(
                f"{self.name}: it has no team. Add a subclass of fieldcraft.Team, with on_trigger or on_tick."
            )
        if self.class_name:
            raise TeamError(f"{self.name}: it has no class '{self.class_name}'. {suggest(self.class_name, own)}")
        raise TeamError(f"{self.name}: it has several teams: {', '.join(own)}. Name one, as in {self.name}:{own[0]}.")


def split_spec(source: object) -> tuple[str, str] | None:
    """The file and the class of `file.py:Class` or `file.py`; None for anything else."""
    found = _SPEC.fullmatch(os.fspath(source)) if isinstance(source, str | os.PathLike) else None
    return None if found is None else (found[1], found[2] or "")


def read_python_file(path: str, class_name: str) -> PythonFile:
    return PythonFile(path, read_text(path, MAX_SOURCE_BYTES), class_name)


def is_team_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Team) and value is not Team


def defines(kind: type[Team], method: str) -> bool:
    return getattr(kind, method) is not getattr(Team, method)


def _decides(kind: type[Team]) -> bool:
    return defines(kind, "on_trigger") or defines(kind, "on_tick")


def new_team(kind: type[Team], file: str) -> Team:
    try:
        return kind()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise TeamError(f"{describe_exception(error, file)} This came from making {kind.__name__}().") from error


def check_team(team: Team, file: str) -> None:
    kind = type(team)
    if not _decides(kind):
        raise TeamError(f"{file}: {kind.__name__} decides nothing. Give it a method on_trigger or on_tick.")
    if not isinstance(team.name, str):
        raise TeamError(f"{file}: the name of {kind.__name__} must be text, not a {type(team.name).__name__}.")


def describe_exception(error: BaseException, file: str) -> str:
    """One line: the last place in `file` that the exception passed, its kind and its message."""
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    try:
        message = str(error)
    except Exception:
        message = ""
    if isinstance(error, SyntaxError) and error.filename == file and error.lineno:
        lines, message = [error.lineno], error.msg
    place = f"{file}, line {lines[-1]}" if lines else file
    message = printable(" ".join(message.split())[:_LONGEST_FAULT]).rstrip(".")
    return f"{place}: {type(error).__name__}{': ' if message else ''}{message}."


def printable(text: str) -> str:
    """Without control characters and lone surrogates, which terminals obey and files refuse."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


@functools.lru_cache(maxsize=256)
def _compiled(text: str, name: str) -> CodeType:
    return compile(text, name, "exec", dont_inherit=True)
