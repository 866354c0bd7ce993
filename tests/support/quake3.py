"""Writes small Quake III maps, with the help of nothing in the reader."""

import struct

import numpy as np

SOLID, LAVA, WATER, CLIP = 0x1, 0x8, 0x20, 0x10000
_CONTENTS = {"stone": SOLID, "lava": LAVA, "water": WATER, "clip": CLIP, "trigger": 0x40000000, "sky": SOLID}


class Bsp:
    """A brush is (x0, y0, z0, x1, y1, z1), then perhaps a shader, and then any more planes as (x, y, z, distance)."""

    def __init__(self, *brushes):
        self.models, self.entities, self.patches = [list(brushes)], [{"classname": "worldspawn"}], []

    def add(self, classname, origin=None, brush=None, **keys):
        if origin is not None:
            keys["origin"] = " ".join(map(str, origin))
        if brush is not None:
            keys["model"] = f"*{len(self.models)}"
            self.models.append([brush])
        self.entities.append({"classname": classname, **keys})
        return self

    def data(self):
        shaders, planes, sides, brushes, models = list(_CONTENTS), [], [], [], []
        for own in self.models:
            boxes = np.array([brush[:6] for brush in own])
            box = *boxes[:, :3].min(axis=0), *boxes[:, 3:].max(axis=0)
            models.append(struct.pack("<6f4i", *box, 0, 0 if models else len(self.patches), len(brushes), len(own)))
            for x0, y0, z0, x1, y1, z1, *rest in own:
                shader = shaders.index(rest[0]) if rest else 0
                faces = [(-1, 0, 0, -x0), (1, 0, 0, x1), (0, -1, 0, -y0), (0, 1, 0, y1), (0, 0, -1, -z0), (0, 0, 1, z1)]
                brushes.append(struct.pack("<3i", len(sides), 6 + len(rest[1:]), shader))
                for face in [*faces, *rest[1:]]:
                    sides.append(struct.pack("<2i", len(planes), shader))
                    planes.append(struct.pack("<4f", *np.divide(face, np.linalg.norm(face[:3]))))
        blocks = ("".join(f'"{key}" "{value}"\n' for key, value in one.items()) for one in self.entities)
        lumps = {
            0: ["".join(f"{{\n{block}}}\n" for block in blocks).encode(), b"\0"],
            1: [struct.pack("<64s2i", name.encode(), 4 * (name == "sky"), _CONTENTS[name]) for name in shaders],
            2: planes,
            7: models,
            8: brushes,
            9: sides,
            10: [struct.pack("<3f16x3f4x", *point, 0, 0, 1) for patch in self.patches for point in patch],
            13: [struct.pack("<5i76x2i", 0, -1, 2, 9 * k, 9, 3, 3) for k in range(len(self.patches))],
        }
        header, body = b"IBSP" + struct.pack("<i", 46), b""
        for k in range(17):
            lump = b"".join(lumps.get(k, []))
            header += struct.pack("<2i", 144 + len(body), len(lump))
            body += lump
        return header + body

    def save(self, path):
        path.write_bytes(self.data())
        return path


def small_arena():
    """A yard from (0, 0) to (768, 512), and three decks at z = 192 that a pad, a teleporter and a lift lead to."""
    arena = Bsp(
        (0, 0, -16, 768, 512, 0),
        (0, 384, 176, 192, 512, 192),
        (288, 384, 176, 480, 512, 192),
        (576, 384, 176, 768, 512, 192),
        (320, 0, 0, 448, 96, 8, "lava"),
        (200, 100, 0, 216, 200, 128, "clip"),
        (0, 0, 500, 768, 512, 516, "sky"),
        (2000, 0, -16, 2200, 200, 0),  # scenery that nobody reaches
    )
    arena.patches.append([(x, y, 24 * (x == 640)) for y in (32, 96, 160) for x in (576, 640, 704)])
    arena.add("info_player_deathmatch", (64, 64, 24)).add("info_player_deathmatch", (740, 220, 24))
    arena.add("team_CTF_redflag", (40, 200, 30)).add("team_CTF_blueflag", (730, 270, 30))
    arena.add("weapon_railgun", (96, 470, 220)).add("item_health", (384, 470, 220)).add("ammo_shells", (672, 470, 220))
    arena.add("trigger_push", brush=(80, 224, 0, 112, 256, 16, "trigger"), target="top")
    arena.add("target_position", (96, 380, 280), targetname="top")
    arena.add("trigger_teleport", brush=(368, 240, 0, 400, 272, 64, "trigger"), target="exit")
    arena.add("misc_teleporter_dest", (384, 430, 220), targetname="exit")
    return arena.add("func_plat", brush=(640, 320, 184, 704, 384, 192), height=184)
