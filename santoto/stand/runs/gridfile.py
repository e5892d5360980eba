"""A grid of runs from a file in the form of the original's `experiments.yml`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from santoto.files import read_yaml
from santoto.harness.jobs import Job, occasions
from santoto.models.model import Effort, Model
from santoto.stand.rules import RELEASED, Data
from santoto.stand.runs.conditions import conditions
from santoto.stand.runs.running import stand_jobs
from santoto.store.naming import DEFAULT
from santoto.types import Json

_PROVIDER_NAMES = {"google": "gemini", "grok": "xai"}


class _Player(Data):
    type: Literal["llm", "heuristic"] = "llm"
    name: str | None = None  # ours: any player's full name
    provider: str = "openai"
    model: str | None = None
    reasoning_effort: Effort | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    memory: int | None = None
    base_url: str | None = None
    price: Any = None
    options: Json = {}
    label: str | None = None

    def player(self) -> Model | str:
        if self.type == "heuristic":
            raise ValueError("the original's heuristic is not included; write baseline/steady")
        provider = _PROVIDER_NAMES.get(self.provider.lower(), self.provider.lower())
        name = f"{provider}/{self.model}" if self.model else self.name
        if not name:
            raise ValueError("give a provider and a model")
        if name.startswith("baseline/"):
            return name
        options = {} if self.temperature is None else {"temperature": self.temperature}
        passed = self.model_dump(include={"max_tokens", "memory", "base_url", "price", "label"})
        return Model(name, self.reasoning_effort, options=options | self.options, **passed)


_Named = BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)
_Listed = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class _Experiment(Data):
    name: str = ""
    seeds: list[Annotated[int, Field(ge=0)]] = Field(min_length=1)
    replicas: int = Field(1, ge=1)
    max_workers: int | None = Field(None, ge=1)
    models: list[Annotated[_Player, _Named]] = Field(min_length=1)
    config_path: Annotated[list[str], _Listed] = Field(["classic"], min_length=1)
    prompt: Annotated[list[str | None], _Listed] = Field([None], min_length=1)
    language: Literal["en", "es"] = "en"


class _Grid(Data):
    experiments: list[_Experiment] = Field(min_length=1)


def read_grid(path: str | Path) -> tuple[list[Job], int | None]:
    """Every experiment's jobs, and the smallest `max_workers` that the file asks for."""
    file = read_yaml(path)
    experiments, jobs = file.as_model(_Grid).experiments, []
    for index, experiment in enumerate(experiments):
        at: tuple[str | int, ...] = ("config_path",)
        try:
            rules = [_found(name, file.path) for name in experiment.config_path]
            conditions(rules)
            at = ("prompt",)
            prompts = [name and _found(name, file.path) for name in experiment.prompt]
            conditions(rules, prompts, experiment.language)
            at = ("seeds",)
            occasions(experiment.seeds, experiment.replicas)
            for number, entry in enumerate(experiment.models):
                at = ("models", number)
                jobs += stand_jobs(
                    entry.player(),
                    experiment.seeds,
                    experiment.replicas,
                    rules,
                    experiment.language,
                    prompts,
                )
        except ValueError as error:
            raise file.error((("experiments", index, *at), str(error))) from None
    return jobs, min((e.max_workers for e in experiments if e.max_workers), default=None)


def _found(name: str, grid_file: Path) -> str | Path:
    """The original's paths start at its repository, one folder above the grid file."""
    if name in (*RELEASED, DEFAULT):
        return name
    path, folder = Path(name.replace("\\", "/")), grid_file.absolute().parent
    places = (folder / path, folder.parent / path, path, folder / path.name)
    return next((place for place in places if place.is_file()), name)
