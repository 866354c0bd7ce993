"""A small game for squads to play in: bodies go where their intents say, and one intruder hides."""

import numpy as np

import fieldcraft as fc


class Guards:
    def __init__(self, squad, positions, facing=(1, 0)):
        self.squad, self.time, self.alerts, self.intents = squad, 0.0, [], {}
        self.positions = {key: np.array(point, float) for key, point in positions.items()}
        self.facings = dict.fromkeys(positions, facing)

    def players(self):
        return {key: fc.Player(point, facing=self.facings.get(key)) for key, point in self.positions.items()}

    def frame(self, dt, enemies=None, noises=(), **more):
        self.intents = self.squad.update(dt, self.players(), enemies or {}, noises, **more)
        for key, intent in self.intents.items():
            self.positions[key] = self.positions[key] + np.multiply(intent.velocity, dt)
            self.facings[key] = intent.facing
        self.time += dt
        self.alerts += self.squad.alerts
        return self.intents

    def play(self, seconds, enemies=None, dt=0.1, **more):
        for _ in range(round(seconds / dt)):
            self.frame(dt, enemies, **more)

    def said(self, key):
        return [alert.kind for alert in self.alerts if alert.bot == key]
