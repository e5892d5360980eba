"""How much of the spread is the day, and how much the player."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from santoto.display import Readable
from santoto.stats.samples import Sample, samples
from santoto.stats.tidying import Table
from santoto.stats.wording import as_percent, plural

LEVEL = 0.95


def variance_split(table: Table, score: str = "score") -> pd.DataFrame:
    """Split each player's variance into the part due to the day and the player's own part.

    It needs repeats on several seeds, or on several tasks. The result has a row for each player:

    - `seeds`, `runs`: how many have a score.
    - `day_sd`, `player_sd`: the standard deviation between seeds, and between repeats on one seed.
    - `day_share`, `share_low`, `share_high`: the day's share of the variance, with a 95% interval.
    - `seed_advantage`: how many times more a run on a new seed tightens the mean than a repeat.
    - `buy`: what to buy next. A new seed costs the same as a repeat, and is never worse.
    - `note`: what the numbers cannot say.
    """
    found = samples(table, score)
    rows = [_split(sample) for sample in found]
    for sample, row in zip(found, rows, strict=True):
        row["note"] = "; ".join(filter(None, [str(row["note"]), *sample.provenance]))
    split = Readable(rows).set_index("player")
    units = plural(found[0].design.unit)
    method = f"One-way random-effects analysis of variance over {units}, by player"
    footer = f"{method}. The interval of the share is at {as_percent(LEVEL)}."
    split.attrs = {"method": method, "level": LEVEL, "footer": footer}
    return split


def _split(sample: Sample) -> dict[str, object]:
    unit = sample.design.unit
    runs = sample.runs.reindex(columns=[unit, "score"]).dropna()
    days = runs.groupby(unit)["score"]
    sizes, total = days.size().to_numpy(), len(runs)
    figures = ["day_sd", "player_sd", "day_share", "share_low", "share_high", "seed_advantage"]
    row = {"player": sample.player, "seeds": len(sizes), "runs": total}
    row |= dict.fromkeys(figures, np.nan) | {"buy": f"a new {unit}", "note": ""}
    if total == len(sizes):
        return row | {"note": f"no {unit} was repeated, so the two cannot be told apart"}
    within = ((runs["score"] - days.transform("mean")) ** 2).sum() / (total - len(sizes))
    if within <= 1e-20 * (runs["score"] ** 2).max():  # only rounding
        within = 0.0
    row["player_sd"] = np.sqrt(within)
    if len(sizes) == 1:
        return row | {"note": f"one {unit} says nothing of how {plural(unit)} differ"}

    between = (sizes * (days.mean() - runs["score"].mean()) ** 2).sum() / (len(sizes) - 1)
    size = (total - (sizes**2).sum() / total) / (len(sizes) - 1)
    day = max(0.0, (between - within) / size)
    row["day_sd"] = np.sqrt(day)
    if not within:
        note = "repeats gave identical scores" if day else "all scores are identical"
        return row | {"day_share": 1.0 if day else np.nan, "note": note}
    tails = [(1 + LEVEL) / 2, (1 - LEVEL) / 2]
    ratios = between / within / special.fdtri(len(sizes) - 1, total - len(sizes), tails)
    low, high = np.clip((ratios - 1) / (ratios + size - 1), 0, 1)
    # Doubling the seeds halves the mean's variance; doubling the repeats halves only one part.
    advantage = 1 + day * size / within
    row |= {"day_share": day / (day + within), "share_low": low, "share_high": high}
    note = "" if day else f"no effect of the {unit} was seen, so a repeat may do as well"
    return row | {"seed_advantage": advantage, "note": note}
