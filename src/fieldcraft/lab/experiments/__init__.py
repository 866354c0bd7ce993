"""Repeats published experiments. Each is a module here with a function `run`, and has a line below."""

EXPERIMENTS = {
    "pathing": "Talbot's test of the track that a bot walks with Field D*, against the shortest path and A*",
    "flocking": "Talbot's test of how closely team mates keep together in real matches, for each flocking method",
    "street-smarts": "Cook's test of what tactical path costs are worth in deathmatch, and of his thick-line heuristic",
}
