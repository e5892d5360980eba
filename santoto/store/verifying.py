"""Do the recorded calls give the recorded results?"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from santoto.display import Readable
from santoto.store.benchmark import Mismatch, benchmark_of
from santoto.store.loading import DEFAULT_RULES, Store, is_paths
from santoto.store.run import Run
from santoto.store.runs import Runs, as_runs
from santoto.store.summary import check_result


def verify(runs: Any, rules: Any = DEFAULT_RULES) -> pd.DataFrame:
    """Play every run's calls again, and say which runs do not give their recorded result.

    - `runs` is what `load` takes, or what it returns.
    - `rules` is for games recorded by the original SantotoBench, as in `load`.

    It returns a table with a row per run: `player`, `seed`, `repeat`, `status`, `score`, `ok`, the
    `reason` if it is not ok, `file` and `id`. Conversations also have their `task`. A damaged file
    has a row too, and fails. An unfinished run is checked as far as it goes.

    This proves that the calls lead to the score. It cannot prove who made them, what they cost,
    or that no worse runs were left out.
    """
    if isinstance(runs, Iterable) and not isinstance(runs, str | Runs | pd.DataFrame):
        runs = list(runs)
    found = Store.read(runs, rules).as_runs() if is_paths(runs) else as_runs(runs)
    if not (found or found.damaged):
        raise ValueError("There is no run to verify.")
    units = dict.fromkeys(benchmark_of(run.info).unit for run in found)
    about = list(dict.fromkeys(["player", *units, "seed", "repeat", "status", "score"]))
    table = found.table.reindex(columns=[*about, "id"]).assign(
        reason=[_problem(run) for run in found],
        file=[run.path and str(run.path) for run in found],
    )
    damaged = [
        {
            "status": "damaged",
            "reason": reason.removeprefix(f"{path}").lstrip(":, "),
            "file": f"{path}",
        }
        for path, reason in found.damaged.items()
    ]
    table = pd.DataFrame([*table.to_dict("records"), *damaged])
    table = table.reindex(columns=[*about, "ok", "reason", "file", "id"])
    return Readable(table.astype({"repeat": "Int64"}).assign(ok=table["reason"].isna()))


def _problem(run: Run) -> str | None:
    try:
        header, events = run.stored.info, run.read_log()
        benchmark_of(header).replay(header, events)
        if header.origin == "santoto":  # another tool's result was worked out on reading it
            check_result(header, events)
    except ValueError as error:
        return str(error) if isinstance(error, Mismatch) else f"it cannot be replayed: {error}"
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        return f"it cannot be replayed: a field is missing or wrong ({error!r})"
    return None
