"""These are the former names of what is now in `jobs`, for the benchmarks that still use them."""

from fieldcraft.lab.running.jobs import Entrant as Entrant
from fieldcraft.lab.running.jobs import PackedLevel

Venue = PackedLevel
