"""Figures for a paper, drawn from runs or from tables of scores.

Each figure takes its data first, draws only finished runs, and returns its matplotlib Axes. To draw
on your own Axes, pass `ax=`, and make its figure with `layout="constrained"`. `save` writes a
figure at the width of a paper's column, with its numbers, a table and a caption.
"""

from santoto.plots.chart import caption, numbers, save
from santoto.plots.days import cash, day
from santoto.plots.differences import effects, gaps, pairwise
from santoto.plots.frontier import benchmarks, cost
from santoto.plots.losses import lost, regret
from santoto.plots.noise import profile, reliability, variance
from santoto.plots.players import colours
from santoto.plots.ranking import intervals, leaderboard, ranks

__all__ = [
    "benchmarks",
    "caption",
    "cash",
    "colours",
    "cost",
    "day",
    "effects",
    "gaps",
    "intervals",
    "leaderboard",
    "lost",
    "numbers",
    "pairwise",
    "profile",
    "ranks",
    "regret",
    "reliability",
    "save",
    "variance",
]
