"""Makes the pictures in docs/images again. It needs the `dev` extra, and Chromium on PATH.

python scripts/pictures.py [NAME ...]
"""

import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from diagrams import DIAGRAMS
from playwright.sync_api import sync_playwright

import fieldcraft as fc

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
ON_SCREEN = "(bot) => fieldcraft.game.view.camera.toScreen(...fieldcraft.game.effects.placeOf(bot))"


def recorded(**options):
    match = fc.Match("keep", red="veteran", blue="regular", record=True, **options)
    match.run()
    return fc.Replay(match)


def animation():
    """`commando` takes a zone through two doorways at once. If the teams change, look for such a moment again."""
    match = fc.Match("random:2:indoor:64x36", "commando", "soldier", mode="hill", combat="tactical", record=True)
    match.run()
    fc.Replay(match).save_gif(IMAGES / "match.gif", width=800, start=590, end=800)


def replay_page(folder):
    """The address of a moment, late in a deathmatch, at which a bot has just picked a position."""
    replay = recorded(mode="deathmatch", seed=2)
    replay.save(folder / "match.html")
    replay.save(folder / "match.replay")
    with np.load(folder / "match.replay") as columns:
        ticks, bots = columns["picks/tick"], columns["picks/bot"]
    late = len(ticks) * 3 // 4
    return f"{(folder / 'match.html').as_uri()}#tick={ticks[late]}&bot={bots[late]}"


def arena_page(folder, storey=""):
    """The address of the moment at which most shots hit between the storeys."""
    match = fc.Match("foundry", "commando", "soldier", mode="hill", combat="tactical", record=True)
    match.run()
    replay = fc.Replay(match)
    replay.save(folder / "match.html")
    shots, z = replay._recording.events("shot"), replay.positions[..., 2]
    is_steep = abs(z[shots["tick"], shots["bot"]] - z[shots["tick"], shots["other"]]) > 3
    ticks = shots["tick"][is_steep]
    tick = ticks[np.argmax([((ticks <= t) & (ticks > t - 2)).sum() for t in ticks])]
    return f"{(folder / 'match.html').as_uri()}#tick={tick}{storey}"


def report_page(folder):
    level = [ROOT / "examples" / "town.tmx", "--walls", "Buildings", "--pits", "Water"]
    command = [sys.executable, "-m", "fieldcraft", "analyze", *level, "--report", folder / "town.html", "--no-open"]
    subprocess.run(command, check=True)
    return (folder / "town.html").as_uri()


def guards_page(folder):
    """The replay that the tutorial saves, soon after the noise."""
    shutil.copy(ROOT / "examples" / "manor.ldtk", folder)
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/guards.md").read_text(encoding="utf-8"), re.DOTALL)
    subprocess.run([sys.executable, "-c", "\n".join(code)], cwd=folder, check=True)
    return f"{(folder / 'guards.html').as_uri()}#tick=75&bot=0"


def screenshot(name, page_in, width, height, click=None):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(page_in(Path(folder)))
        page.wait_for_selector("html[data-ready]", state="attached")
        if click:
            page.click(click)
        page.wait_for_timeout(300)  # for the first frame
        page.screenshot(path=IMAGES / f"{name}.png")


def live_page():
    """Bots play for the person until their bot is in a close fight. Then the page takes it back, and fires."""
    sys.path.append(str(ROOT / "tests"))
    from support.hosting import new_room, served

    room = new_room("keep", "easy", items=True, seed=4)

    def play_until_a_fight():
        match = room.game.match
        while not match.done:
            room.game.avatars[0].release()
            room.tick()
            near = np.flatnonzero(match.sight[0] & (np.hypot(*(match.positions - match.positions[0]).T) < 15))
            if len(near) > 1 and match.health[0] > 80 and match.kills.sum() > 6:
                return int(near[0])
        raise SystemExit("There was no such fight. Try another seed.")

    with served(room) as (url, between_ticks), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.click("#start")
        page.wait_for_function("fieldcraft.menus.isRunning")
        page.goto("about:blank")
        enemy = between_ticks(play_until_a_fight)
        between_ticks(lambda: room.pause(next(iter(room.members.values())), True))
        page.goto(url)
        page.click("#resume")
        for _ in range(6):
            page.mouse.move(*page.evaluate(ON_SCREEN, enemy))
            page.mouse.down()
            page.wait_for_timeout(100)
        page.screenshot(path=IMAGES / "play.png")


def building(name, command, *arguments):
    level = [ROOT / "examples" / "building.glb", "--pits", "pond", "--doors", "front door", "--radius", "0.4"]
    subprocess.run(
        [sys.executable, "-m", "fieldcraft", command, *level, *arguments, IMAGES / f"{name}.png"], check=True
    )


def browser_example():
    sys.path.append(str(ROOT / "tests"))
    from support.serving import running_server

    with running_server("--allow-origin", "null") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((ROOT / "examples/browser/index.html").as_uri())
        page.fill("input", server.url)
        page.keyboard.press("Enter")
        page.wait_for_function("game", timeout=0)
        page.keyboard.press("b")
        page.wait_for_function("game.time > 6", timeout=0)
        page.locator("canvas").screenshot(path=IMAGES / "browser.png")


def crowd_storeys():
    """The run that the tests check."""
    sys.path.append(str(ROOT / "tests"))
    from support.crowds import cross_the_building

    from fieldcraft.scenes.picture import draw_scene

    crowd, tracks, _ = cross_the_building()
    sheet = draw_scene(crowd._nav.level, size=1200)
    for agents, colour in ((slice(50), "#d1495b"), (slice(50, 100), "#2f6fb5")):
        sheet.lines(tracks[:, agents].swapaxes(0, 1), colour + "70", 0.8)
        for end in tracks[-1, agents]:
            sheet.point(end, colour, 4.5)
    sheet.picture.save(IMAGES / "crowd_storeys.png")


def diagram(name):
    DIAGRAMS[name]().save(IMAGES / f"{name}.png", optimize=True)


PICTURES = {
    "match": animation,
    "replay": partial(screenshot, "replay", replay_page, 1440, 860),
    "play": live_page,
    "guards": partial(screenshot, "guards", guards_page, 1440, 760),
    "browser": browser_example,
    "arena": partial(screenshot, "arena", arena_page, 1440, 860),
    "arena-storey": partial(screenshot, "arena-storey", partial(arena_page, storey="&storey=0"), 1440, 860),
    "foundry": lambda: fc.load_scene("foundry").save(IMAGES / "foundry.png"),
    "report": partial(screenshot, "report", report_page, 1280, 1560, "#layer-balance"),
    "storeys": partial(building, "storeys", "convert"),
    "building": partial(building, "building", "path", "--from", "34,0,2", "--to", "8,3,15", "--picture"),
    "crowd_storeys": crowd_storeys,
    "formations": partial(subprocess.run, [sys.executable, ROOT / "examples/formations.py"], cwd=IMAGES, check=True),
    **{name: partial(diagram, name) for name in DIAGRAMS},
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]()
