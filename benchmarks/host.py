"""People against the bots: who wins at each skill, whether the tick keeps time, memory, and the page's frames.

    python -m benchmarks.host [skills] [ticks] [memory] [frames]

The people are scripts, from `scripted_player.py`. Frames are drawn in headless Chromium, which must be on PATH, at
1280 × 800 and without a graphics card. `memory` reads /proc, and so needs Linux.
"""

import asyncio
import contextlib
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

import fieldcraft as fc
from benchmarks.scripted_player import HANDS, TICK, ScriptedPlayer
from fieldcraft.server.access import Access
from fieldcraft.server.host.avatar import AimedShot, Pose
from fieldcraft.server.host.game import LiveGame
from fieldcraft.server.host.hosting import hosting
from fieldcraft.server.host.menu import Menu
from fieldcraft.server.host.room import MatchRoom
from fieldcraft.server.host.skills import SKILLS
from fieldcraft.server.jsonrpc import notification

LEVELS, MATCHES = ("keep", "random:1", "random:2"), 12
GAMES = {
    "deathmatch, 5 a side": {},
    "duel to 5 kills": {"team_size": 1, "kill_limit": 5},
    "capture the flag": {"mode": "ctf"},
    "tactical hill": {"mode": "hill", "combat": "tactical"},
}
PLAYERS, TIMED_TICKS, HOUR = 8, 300, 36_000


def play(match, skill, hand, side, seed):
    """One scripted person's match, without a socket or a clock. Returns whether they won."""
    game, player = LiveGame(match, skill), ScriptedPlayer(hand, match, seed)
    avatar = game.take(game.free_bot(side))
    while not match.done:
        for method, params in player.requests(game.frame(side) | {"side": side, "you": avatar.status()}):
            avatar.steer(Pose(**params)) if method == "steer" else avatar.fire(AimedShot(**params))
        game.step()
    return match.result.winner == ("red", "blue")[side]


def skills():
    print(f"| A beginner's wins in {MATCHES} | {' | '.join(SKILLS)} |\n|---|{'---|' * len(SKILLS)}")
    levels = [fc.load_level(name) for name in LEVELS]
    for name, settings in GAMES.items():
        wins = Counter()
        for seed in range(MATCHES):
            menu = Menu(levels[seed % len(levels)], overrides=settings | {"seed": seed})
            for skill in SKILLS:
                match = menu.new_match(replace(menu.first, skill=skill))
                wins[skill] += play(match, skill, HANDS["beginner"], seed % 2, seed)
        print(f"| {name} | {' | '.join(str(wins[skill]) for skill in SKILLS)} |", flush=True)


@contextlib.contextmanager
def hosted(*options):
    """The command itself. Gives its URL."""
    command = [sys.executable, "-m", "fieldcraft", "host", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


async def seat(url, stack):
    """Eight players, four on each side, with the match started."""
    sockets = [await stack.enter_async_context(connect(url.replace("http", "ws", 1))) for _ in range(PLAYERS)]
    for k, socket in enumerate(sockets):
        await socket.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "join", "params": [("red", "blue")[k % 2]]}))
        while "id" not in json.loads(await socket.recv()):
            pass
    await sockets[0].send(notification("start", {}))
    return sockets


async def timed_player(socket, player):
    """When each frame came. Like a page, it reports its pose three times in a tick."""
    times = []
    async for text in socket:
        message = json.loads(text)
        if message["method"] == "frame" and message["params"]["tick"]:
            times.append(time.perf_counter())
            if len(times) == TIMED_TICKS:
                return times
            await asyncio.sleep(TICK / 5)  # so that its work does not delay the others' frames
            pose, *shots = player.requests(message["params"])
            for request in (pose, pose, pose, *shots):
                await socket.send(notification(*request))


async def bare_timer():
    began, times = time.perf_counter(), []
    for tick in range(TIMED_TICKS):
        await asyncio.sleep(began + (tick + 1) * TICK - time.perf_counter())
        times.append(time.perf_counter())
    return times


def punctuality(times):
    """A frame is late by how far it is behind a grid of 0.1 s through the earliest."""
    times = np.array(times, ndmin=2)
    late = times - TICK * np.arange(TIMED_TICKS)
    figures = [np.polyfit(np.arange(TIMED_TICKS), times[0], 1)[0], *np.percentile(late - late.min(), [50, 99, 100])]
    return " | ".join(f"{1e3 * figure:.{1 if k else 2}f} ms" for k, figure in enumerate(figures))


def ticks():
    async def measure(url, match):
        players = [ScriptedPlayer(HANDS["practised"], match, seed) for seed in range(PLAYERS)]
        async with contextlib.AsyncExitStack() as stack:
            return await asyncio.gather(bare_timer(), *map(timed_player, await seat(url, stack), players))

    print(f"\n| {PLAYERS} players | Mean tick | Late, median | 99th percentile | Worst |\n|---|---|---|---|---|")
    for team, size, combat in (("regular", 5, "classic"), ("commando", 10, "tactical")):
        settings = {"mode": "hill", "team_size": size, "combat": combat}
        with hosted("--red", team, "--blue", team, *(f"--set={key}={value}" for key, value in settings.items())) as url:
            timer, *players = asyncio.run(measure(url, fc.Match("keep", **settings)))
        print(f"| `{team}`, {size} a side, {combat} | {punctuality(players)} |", flush=True)
    print(f"| a timer that does nothing | {punctuality(timer)} |")


def idle_players(url):
    """They read every frame, and send a pose and a shot every two seconds. One of them starts each match."""

    async def attend(socket, is_first):
        count = 0
        async for text in socket:
            count += 1
            if count % 20 == 0 and (you := json.loads(text)["params"].get("you")) and isinstance(you, dict):
                pose = {"epoch": you["epoch"], "number": count, "at": (30, 30), "heading": count % 6}
                await socket.send(notification("steer", pose))
                await socket.send(notification("fire", {"heading": count % 6}))
            if is_first and '"phase":"over"' in text:
                await socket.send(notification("start", {}))

    async def main():
        async with contextlib.AsyncExitStack() as stack:
            sockets = await seat(url, stack)
            await asyncio.gather(*(attend(each, each is sockets[0]) for each in sockets), return_exceptions=True)

    asyncio.run(main())


def memory():
    async def measure():
        room, marks, played, matches = MatchRoom(Menu(fc.load_level("keep"))), [], 0, 0
        async with hosting(room, Access()) as endpoint:
            players = multiprocessing.get_context("spawn").Process(target=idle_players, args=[endpoint.url("http")])
            players.start()
            while played < HOUR:
                is_behind = any(member.outbox.unread_bytes for member in room.members.values())
                await asyncio.sleep(0.001 if is_behind or not room.is_under_way else 0)
                was_running = room.is_running
                room.tick()
                played, matches = played + was_running, matches + (was_running and not room.is_running)
                if was_running and played % (HOUR // 6) == 0:
                    pages = int(Path("/proc/self/statm").read_text().split()[1])
                    marks.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} MB")
        players.join()
        return marks, matches

    marks, matches = asyncio.run(measure())
    print(f"\n| Minutes of play | {' | '.join(str(10 * k) for k in range(1, 7))} |\n|---|{'---|' * 6}")
    print(f"| The server's memory, over {matches} matches | {' | '.join(marks)} |")


# The time between animation frames, and from a key's going down to the first frame in which the bot has moved.
WATCH = """() => {
    Object.assign(window, { gaps: [], delays: [] });
    let [before, pressed] = [performance.now(), null];
    addEventListener("keydown", ({ timeStamp }) => (pressed = { timeStamp, x: fieldcraft.game.me?.x }));
    const look = (now) => {
        gaps.push(now - before);
        before = now;
        if (pressed && fieldcraft.game.me?.x !== pressed.x) {
            delays.push(performance.now() - pressed.timeStamp);
            pressed = null;
        }
        requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
}"""


def frames():
    from playwright.sync_api import sync_playwright

    print("\n| The page | Frames a second | Worst frame | Processor time a frame | From key to movement |")
    print("|---|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for level in ("keep", "foundry"):
            with hosted(level) as url, browser.new_page(viewport={"width": 1280, "height": 800}) as page:
                page.goto(url)
                page.click("#start")
                page.wait_for_selector("body[data-phase=playing]", state="attached")
                tools = page.context.new_cdp_session(page)
                tools.send("Performance.enable", {"timeDomain": "threadTicks"})
                page.evaluate(WATCH)
                for k in range(20):
                    page.mouse.move(640 + 200 * np.cos(k), 400 + 200 * np.sin(k))
                    page.keyboard.press("KeyD" if k % 4 < 2 else "KeyA", delay=300)
                    page.wait_for_timeout(200)
                gaps, delays = page.evaluate("[gaps.slice(1), delays]")
                metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
            times = max(gaps), 1e3 * metrics["TaskDuration"] / len(gaps), np.median(delays)
            print(f"| {level} | {1e3 / np.mean(gaps):.0f} | {' | '.join(f'{ms:.1f} ms' for ms in times)} |", flush=True)


if __name__ == "__main__":
    for part in (skills, ticks, memory, frames):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
