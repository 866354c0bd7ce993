"""What differs on other systems and in frozen programs, as far as it can be staged on any."""

import os
import subprocess
import sys
import webbrowser

import pytest

from fieldcraft.brain.python.files import split_spec
from fieldcraft.core.system import shell_word
from fieldcraft.viewer.browser import open_page

# Any file that is opened in the locale's encoding is an error, and what Unix alone has is gone.
ELSEWHERE = """
import os, signal, sys, warnings
warnings.filterwarnings("error", category=EncodingWarning, module="fieldcraft")
for name in ("fork", "sched_getaffinity", "wait4", "killpg", "fchmod"):
    vars(os).pop(name, None)
for name in ("alarm", "SIGALRM", "SIGKILL", "setitimer"):
    vars(signal).pop(name, None)
sys.modules["resource"] = None

from fieldcraft.cli.main import main
for line in sys.argv[1:]:
    sys.argv[1:] = line.split()
    try:
        main()
    except SystemExit as end:
        assert not end.code, line
"""


def test_commands_run_without_unix_on_a_console_that_has_only_ascii(tmp_path):
    lines = [
        "list",
        "team new équipe.toml",
        "team check équipe.toml",
        "play --red équipe.toml --replay jeu.replay",
        "view jeu.replay --out jeu.html --no-open",
        "analyze keep --matches 2 --report niveau.html --no-open",
        "tournament équipe.toml rookie --level quarry --seeds 1 --workers 1 --csv a.csv --report a.html",
    ]
    command = [sys.executable, "-X", "warn_default_encoding", "-c", ELSEWHERE, *lines]
    done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert rb"\xe9quipe" in done.stdout
    assert "équipe" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        (r"C:\my teams\bot.py:Rusher", (r"C:\my teams\bot.py", "Rusher")),
        (r"C:\bot.py", (r"C:\bot.py", "")),
        ("C:a.toml", None),
    ],
)
def test_a_drive_letter_is_no_class_name(source, parts):
    assert split_spec(source) == parts


@pytest.mark.parametrize(("platform", "quoted"), [("win32", '"my team.toml"'), ("darwin", "'my team.toml'")])
def test_advice_is_quoted_for_the_shell_at_hand(monkeypatch, platform, quoted):
    monkeypatch.setattr(sys, "platform", platform)
    assert (shell_word("my team.toml"), shell_word("mine.toml")) == (quoted, "mine.toml")


def test_a_frozen_game_opens_a_page_without_starting_itself_again(monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setattr(webbrowser, "open", lambda address, new: not opened.append(address))
    assert open_page(tmp_path / "a.html")
    assert opened == [(tmp_path / "a.html").resolve().as_uri()]
