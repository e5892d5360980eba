"""What runs are called in a table, and the factors that tell them apart."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import pandas as pd

from santoto.store.benchmark import benchmark_of
from santoto.store.header import Header
from santoto.types import Json, compact

DEFAULT = "default"
ALWAYS_COLUMNS = ("model", "effort", "prompt")
DIGESTS = ("code", "values")  # settings that tell scripts apart, but tell a reader nothing
LONGEST_VALUE = 30
# A date or a build, or a word for how one model is released or stored.
_EDITION = re.compile(
    r"\d{4}-\d\d-\d\d|\d{8}|\b(\d\d-\d\d(-\d{4})?|\d{4}|0\d\d)$|preview|latest|\.gguf|:(free|nitro)"
)


def renamings(stored: Sequence[Header], newer: Sequence[Header]) -> Iterator[tuple[int, Json]]:
    """The place and new names of each stored header that a newer one calls something else."""
    latest = {
        (name, getattr(header, named)): getattr(header, name)
        for header in newer
        for name, named in header.NAMES.items()
        if getattr(header, name) is not None
    }
    for place, header in enumerate(stored if latest else ()):
        names: Json = {}
        for name, named in header.NAMES.items():
            names[name] = latest.get((name, names.get(named) or getattr(header, named)))
        if changed := {n: new for n, new in names.items() if new not in (None, getattr(header, n))}:
            yield place, changed


def told_apart(names: pd.Series, ids: pd.Series) -> pd.Series:
    """The names, with the end of its id after each that stands for several things."""
    is_ambiguous = (ids.groupby(names).transform("nunique") > 1) & ids.notna()
    if not is_ambiguous.any():
        return names
    return names.mask(is_ambiguous, names.astype(str) + " (#" + ids.astype(str).str[-6:] + ")")


def contests_told_apart(table: pd.DataFrame) -> pd.DataFrame:
    """The same for a table's contests, where a column such as `rules_id` says which they are."""
    declared = table.reindex(columns=["ranked_within"])["ranked_within"].dropna().unique()
    names = {name for cell in declared for name in str(cell).split(",")}
    known = [name for name in names if name in table and f"{name}_id" in table]
    return table.assign(**{name: told_apart(table[name], table[f"{name}_id"]) for name in known})


def contest(header: Header) -> tuple[str, ...]:
    """What a run must share with those it is ranked among, apart from the player's settings."""
    names = benchmark_of(header).ranked_within
    return tuple(str(getattr(header, name)) for name in names if name not in header.settings)


def labels(headers: Sequence[Header], found: Sequence[Json]) -> list[str]:
    """Each run's name, given its factors."""
    groups = [(header.label or header.player, *contest(header)) for header in headers]
    variants: dict[tuple[str, ...], dict[str, Json]] = defaultdict(dict)
    for group, header, own in zip(groups, headers, found, strict=True):
        variants[group][header.variant] = own
    endings = {group: suffixes(namesakes) for group, namesakes in variants.items()}
    return [g[0] + endings[g][header.variant] for g, header in zip(groups, headers, strict=True)]


def row_names(headers: Sequence[Header]) -> list[str]:
    """The names of runs yet to be played, each with its contest if they are in several."""
    names = labels(headers, factors(headers))
    if len(set(map(contest, headers))) < 2:
        return names
    contests = (benchmark_of(header).contest_name(header) for header in headers)
    return [f"{name} [{where}]" for name, where in zip(names, contests, strict=True)]


def factors(headers: Sequence[Header]) -> list[Json]:
    """Each run's settings as flat values, under names that no column has."""
    known: dict[str, Json] = {}
    for header in headers:
        if header.setup_id not in known:
            known[header.setup_id] = _factors(header)
    prompts = pd.Series([own.get("prompt") for own in known.values()], dtype=object)
    ids = {header.setup_id: header.prompt_id for header in headers}
    prompt_names = told_apart(prompts, pd.Series(list(ids.values())))
    for own, name in zip(known.values(), prompt_names, strict=True):
        if "prompt" in own:
            own["prompt"] = name
    _drop_needless_digests({header.setup_id: header for header in headers}, known)
    return [known[header.setup_id] for header in headers]


def _drop_needless_digests(headers: dict[str, Header], known: dict[str, Json]) -> None:
    """A digest of code says something only beside another edit of the same player."""
    editions: dict[str, list[Json]] = defaultdict(list)
    for setup_id, header in headers.items():
        named = [header.player, header.parameters, header.settings.get("version")]
        editions[compact(named)].append(known[setup_id])
    for group, name in itertools.product(editions.values(), DIGESTS):
        if len({own.get(name) for own in group}) == 1:
            for own in group:
                own.pop(name, None)


def _factors(header: Header) -> Json:
    found: Json = {}
    if model := header.model_name:
        found = {"model": model, "effort": DEFAULT} | benchmark_of(header).factors(header)
    found |= flattened({"options": header.parameters}) if header.parameters else {}
    return found | flattened(header.settings) | {"origin": header.origin}


def flattened(settings: Json, prefix: str = "") -> Json:
    """Nested settings as one level. Request options go by their own names where they can.

    >>> flattened({"options": {"temperature": 0, "seed": 1, "reasoning": {"summary": "auto"}}})
    {'temperature': 0, 'options.seed': 1, 'reasoning.summary': 'auto'}
    """
    found: Json = {}
    for name, value in settings.items():
        is_taken = name in (*Header.model_fields, *ALWAYS_COLUMNS, "user")
        path = name if prefix == "options." and not is_taken else prefix + name
        if isinstance(value, dict) and value:
            found |= flattened(value, f"{path}.")
        else:
            found[path] = compact(value) if isinstance(value, list | dict) else value
    return found


def suffixes(variants: dict[str, Json]) -> dict[str, str]:
    """For namesakes, the fewest short settings that tell them apart. A digest is the last resort.

    >>> suffixes({"a1": {"effort": "low"}, "b2": {"effort": "low", "memory": 5}})
    {'a1': ' (memory=default)', 'b2': ' (memory=5)'}
    """
    if len(variants) == 1:
        return dict.fromkeys(variants, "")

    def texts(names: list[str]) -> list[tuple[str, ...]]:
        return [tuple(f"{n}={own.get(n, DEFAULT)}" for n in names) for own in variants.values()]

    kept = [
        name
        for name in sorted(
            dict.fromkeys(name for own in variants.values() for name in own),
            key=lambda name: name in DIGESTS,
        )
        if all(len(str(own.get(name))) <= LONGEST_VALUE for own in variants.values())
    ]
    for name in reversed(kept.copy()):
        fewer = [other for other in kept if other != name]
        if name not in DIGESTS and len(set(texts(fewer))) == len(set(texts(kept))):
            kept = fewer
    alike = Counter(texts(kept))
    return {
        variant: f" ({', '.join([*text, f'#{variant}'] if alike[text] > 1 else text)})"
        for variant, text in zip(variants, texts(kept), strict=True)
    }


def factor_columns(headers: Sequence[Header], found: Sequence[Json]) -> dict[str, list[object]]:
    """The model, effort and prompt, and each other setting that differs among those who have it."""
    owners: dict[str, set[str]] = defaultdict(set)
    families = [_families(header) for header in headers]
    for header, family, own in zip(headers, families, found, strict=True):
        arguments = flattened({"options": header.parameters}) if header.parameters else {}
        for name in own:
            # Only an agent's own code has its arguments and its other models.
            is_its_own = name in arguments or name.startswith("roles.")
            owners[name].add(family[-1] if is_its_own else family[0])
    columns = {}
    for name, concerned in owners.items():
        values = [
            None if concerned.isdisjoint(family) else own.get(name, DEFAULT)
            for family, own in zip(families, found, strict=True)
        ]
        if name in (*ALWAYS_COLUMNS, "agent") or len(set(values) - {None}) > 1:
            columns[name] = values
    return columns


def _families(header: Header) -> list[str]:
    """Those with whom a run may share a setting, from the widest group to the narrowest."""
    if not header.model_name:
        return [header.player]
    agent = header.settings.get("agent")
    return ["model", f"agent {agent}"] if agent else ["model"]


@lru_cache(maxsize=1024)
def is_same_model(asked: str, answered: str) -> bool:
    """Whether they differ only as a model and its dated snapshot do.

    >>> is_same_model("openai/gpt-5.2", "gpt-5.2-2025-12-11")
    True
    >>> is_same_model("openai/gpt-5.4", "gpt-5.4-mini")
    False
    """
    return _essence(asked) == _essence(answered)


def _essence(name: str) -> str:
    last = re.split(r"[/\\]", name.lower().rstrip("/"))[-1]
    return re.sub(r"[^a-z0-9]", "", _EDITION.sub("", last))
