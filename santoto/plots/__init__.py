"""Paper figures. Each takes its data and `ax`, and returns the Axes; `save` exports it."""

from santoto.plots.behaviour import cash, lost
from santoto.plots.benchmarks import benchmarks
from santoto.plots.chart import caption, numbers
from santoto.plots.effects import effects
from santoto.plots.export import save
from santoto.plots.frontier import cost
from santoto.plots.matrix import pairwise
from santoto.plots.noise import reliability, variance
from santoto.plots.players import colours
from santoto.plots.ranking import leaderboard, ranks

__all__ = [
    "benchmarks",
    "caption",
    "cash",
    "colours",
    "cost",
    "effects",
    "leaderboard",
    "lost",
    "numbers",
    "pairwise",
    "ranks",
    "reliability",
    "save",
    "variance",
]
