"""Marches each formation through a gap, and draws its tracks and a few moments into formations.png."""

import numpy as np
import shapely
from PIL import Image, ImageDraw

import fieldcraft as fc

ZOOM, WIDTH, HEIGHT = 24, 84, 15  # pixels a metre, and metres
walls = [shapely.box(38, 0, 41, 6), shapely.box(38, 9, 41, HEIGHT)]
nav = fc.Navigator(fc.Level(shapely.box(0, 0, WIDTH, HEIGHT), walls), radius=0.4)
picture = Image.new("RGB", (ZOOM * WIDTH, 4 * ZOOM * (HEIGHT + 1) - ZOOM), "white")
draw = ImageDraw.Draw(picture)

for strip, formation in enumerate(("line", "column", "box", "wedge")):
    crowd = fc.Crowd(nav)
    units = [crowd.add((2 + k % 3, 6 + k // 3), speed=3) for k in range(10)]
    crowd.send(units, (76, 7.5), formation=formation, spacing=1.3)
    frames = []
    while not crowd.arrived.all():
        crowd.step(0.05)
        frames.append(ZOOM * (np.add(crowd.positions, (0, strip * (HEIGHT + 1)))))

    for shape, colour in [(shapely.box(0, 0, WIDTH, HEIGHT), "#f3f1ea"), *((wall, "#4a4f59") for wall in walls)]:
        draw.polygon([(ZOOM * x, ZOOM * (y + strip * (HEIGHT + 1))) for x, y in shape.exterior.coords], colour)
    for unit in units:
        draw.line([tuple(frame[unit]) for frame in frames], "#b9c6d8", 2)
    moments = [next(frame for frame in frames if frame[:, 0].mean() >= ZOOM * x) for x in (0, 20, 39.5, 58)]
    for frame in [*moments, frames[-1]]:
        for point in frame:
            draw.ellipse((*(point - ZOOM * 0.4), *(point + ZOOM * 0.4)), "#2f6fc1")
    draw.text((ZOOM * 7, ZOOM * (strip * (HEIGHT + 1) + 0.9)), formation, "#20242b", font_size=1.3 * ZOOM)

picture.reduce(2).save("formations.png")
