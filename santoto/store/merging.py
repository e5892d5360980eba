"""Runs from several places as one list, in which each game counts once."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence

from santoto.store.events import Bill, bills_in, played, story
from santoto.store.header import Header, Key
from santoto.store.run import Run
from santoto.store.summary import joined
from santoto.store.upgrading import later_identities
from santoto.types import Json


def merge(given: Sequence[Run]) -> tuple[list[Run], list[tuple[Run, Run]]]:
    """The distinct games, in order; and each copy that was left out, with the run that it copies.

    Different games of one player on one occasion become repeats, in the order of their starts.
    """
    groups: dict[Key, list[Run]] = defaultdict(list)
    for run in _servers_apart(_under_later_ids([run.stored for run in given])):
        groups[run.info.key].append(run)
    merged, copies, taken = [], [], set(groups)
    for (setup, occasion, _), group in groups.items():
        if len(group) == 1:
            merged += group
            continue
        games, left_out = _distinct(group)
        copies += left_out
        merged.append(games[0])
        for place, game in enumerate(games[1:], start=1):
            repeat = next(n for n in itertools.count() if (setup, occasion, n) not in taken)
            taken.add((setup, occasion, repeat))
            merged.append(_as_repeat(game, repeat, games[:place]))
    return merged, copies


def _under_later_ids(runs: list[Run]) -> list[Run]:
    later = later_identities(run.info for run in runs)
    return [
        run.shown_as(**later[run.info.setup_id]) if run.info.setup_id in later else run
        for run in runs
    ]


def _servers_apart(runs: list[Run]) -> list[Run]:
    """Under one name, another address together with another label is another model."""
    seen: dict[str, dict[tuple[str, str], Header]] = defaultdict(dict)
    for info in (run.info for run in runs if run.info.address_id):
        seen[info.setup_id].setdefault(_place(info), info)
    moved: dict[tuple[str, tuple[str, str]], str] = {}
    for setup_id, places in seen.items():
        rest = sorted(places, key=lambda place: places[place].started)
        _take_linked(rest)  # the earliest model keeps its identity
        while rest:
            server = places[rest[0]].server_id
            moved |= {(setup_id, place): server for place in _take_linked(rest)}
    if not moved:
        return runs

    def apart(run: Run) -> Run:
        if server := moved.get((run.info.setup_id, _place(run.info))):
            header = run.info.played_with(run.info.settings | {"server": server})
            return run.shown_as(**header.as_json())
        return run

    return [apart(run) for run in runs]


def _place(info: Header) -> tuple[str, str]:
    return str(info.address_id), str(info.labels)


def _take_linked(places: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Remove and return the first, and all that a shared address or label links to it."""
    linked = [places.pop(0)]
    for address, labels in linked:  # which grows
        found = [place for place in places if place[0] == address or place[1] == labels]
        linked += found
        places[:] = [place for place in places if place not in found]
    return linked


def _distinct(group: list[Run]) -> tuple[list[Run], list[tuple[Run, Run]]]:
    latest = {run.path.resolve() if run.path else id(run): run for run in group}
    furthest_first = sorted(latest.values(), key=_progress, reverse=True)
    games: list[Run] = []
    copies = []
    for run in furthest_first:
        if fuller := next((game for game in games if _adds_nothing(run, game)), None):
            copies.append((run, fuller))
        else:
            games.append(run)
    return sorted(games, key=lambda run: (run.info.started, str(run.path))), copies


def _progress(run: Run) -> tuple[bool, int]:
    return run.status == "finished", len(run.log)


def _adds_nothing(run: Run, fuller: Run) -> bool:
    """Whether it is a copy or an earlier part of the other, or a script's same game again."""
    if run.info.played_by == "script" and not bills_in(run.log):
        return run.status != "finished" or story(run.log) == story(fuller.log)
    starts = {run.info.started, fuller.info.started} - {""}  # a person's published copy has none
    if len(starts) > 1 and (bills_in(run.log) or run.records):
        return False
    return _lines_shared(run, fuller) == len(played(run.log))


def _lines_shared(one: Run, other: Run) -> int:
    pairs = zip(_story_with_times(one), _story_with_times(other), strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _story_with_times(run: Run) -> list[Json]:
    """Its story, with the times of the requests: the same reply at another time was paid twice."""
    # A bill's other fields may differ in a copy that was published or priced again.
    return [
        {"type": event.type, "at": event.at, "usage": event.usage}
        if isinstance(event, Bill) and (run.info.played_by == "model" or event.usage is not None)
        else event.as_json() | {"at": None}
        for event in played(run.log)
    ]


def _as_repeat(game: Run, repeat: int, earlier: list[Run]) -> Run:
    fields: Json = {"repeat": repeat}
    if any(other.info.id == game.info.id for other in earlier):
        fields["id"] = f"{game.info.id}-{repeat}"
    one_start = [other for other in earlier if other.info.started == game.info.started != ""]
    shared = max((_lines_shared(game, other) for other in one_start), default=0)
    if turns := sum(event.type == "turn" for event in played(game.log)[:shared]):
        caveat = f"its first {turns} turn(s) are another repeat's too: one file was resumed twice"
        fields["caveat"] = joined([game.info.caveat, caveat])
    return game.shown_as(**fields)
