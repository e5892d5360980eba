"""Rebuild the notebooks' committed outputs, the widgets' pictures and, if asked, data/."""

from __future__ import annotations

import argparse
import base64
import re
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from nbclient import NotebookClient

import santoto as st
from tests.lab import Lab

ROOT = Path(__file__).parents[1]
LOCAL_MODEL = "local/SmolLM2-135M-Instruct-Q8_0"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
WARNING = re.compile(r"^\S+:\d+: (\w+Warning: .*\n)(?:  .*\n)?", re.MULTILINE)  # less its path


def rebuild_notebook(path: Path) -> None:
    """Run it in an empty folder, and keep only what shows without a kernel."""
    notebook = nbformat.read(path, as_version=4)
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, store_widget_state=False, record_timing=False).execute(cwd=folder)
    print(f"{path.name} ran in {time.perf_counter() - start:.0f} s")
    widgets = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        kept = []
        for output in cell.outputs:
            data = output.get("data", {})
            if data.pop(WIDGET_VIEW, None):
                if not data["text/plain"].startswith("<santoto "):
                    continue  # a progress bar
                widgets.append((data, cell.metadata.get("tags", [])))
            if output.get("name") == "stderr":
                output.text = WARNING.sub(r"\1", output.text)
            kept.append(output)
        cell.outputs = kept
    for (data, tags), picture in zip(widgets, screenshots(path) if widgets else [], strict=True):
        data["image/png"] = base64.b64encode(picture).decode()
        if "picture" in tags:  # the manual shows this one
            label = data["text/plain"].removeprefix("<santoto ").partition(":")[0]
            (ROOT / "docs" / "pictures" / f"{label.replace(' ', '-')}.png").write_bytes(picture)
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


def screenshots(path: Path) -> list[bytes]:
    """Each of a notebook's widgets, as JupyterLab shows it."""
    with Lab(height=1900) as lab:
        shutil.copy(path, lab.root)
        widgets = lab.open(path.name)
        widgets.first.wait_for()
        lab.page.wait_for_timeout(3_000)
        return [widget.screenshot() for widget in widgets.all()]


def rebuild_figures() -> None:
    """Measure leaderboard.csv's figures again from the original's games, which are downloaded."""
    path = ROOT / "data" / "leaderboard.csv"
    figures = pd.read_csv(path).set_index("file")
    for run in st.load(st.download_published(ROOT / "runs" / "published")):
        row = run.row
        measured = {name: row[name] for name in ("seed", "score", "tokens_in", "tokens_out")}
        measured |= {"tool_calls": row["calls"], "reported_cost": round(row["cost_usd"], 2)}
        figures.loc[run.path.name, list(measured)] = list(measured.values())
    figures.reset_index()[pd.read_csv(path).columns].to_csv(path, index=False)


def rebuild_local_games(url: str) -> None:
    """Have the small model play a new game alone, and one as notebook 5's first agent."""
    model = partial(st.Model, LOCAL_MODEL, base_url=url, price=0, max_tokens=120)
    keep_game(model(memory=3), ROOT / "data" / "local-model")
    names: dict[str, Any] = {"__name__": "__main__"}
    for cell in nbformat.read(ROOT / "notebooks" / "05-running-a-study.ipynb", as_version=4).cells:
        if "agent" in cell.metadata.get("tags", []):
            exec(cell.source, names)
    keep_game(st.Agent(names["scratchpad"], model()), ROOT / "data" / "local-agent")


def keep_game(player: object, folder: Path) -> None:
    """Play a game, and keep it in place of the old one."""
    with tempfile.TemporaryDirectory() as store:
        run = st.run(player, store=store)[0]
        if run.status != "finished":
            raise SystemExit(f"The old game is kept: {run.reason}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        shutil.copy(run.path, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", help="only these notebooks, such as 01 04")
    parser.add_argument("--download", action="store_true", help="measure leaderboard.csv again")
    parser.add_argument("--local-model", metavar="URL", help=f"a server of {LOCAL_MODEL}")
    args = parser.parse_args()
    if args.download:
        rebuild_figures()
    if args.local_model:
        rebuild_local_games(args.local_model)
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        if path.name.startswith(tuple(args.numbers) or ""):
            rebuild_notebook(path)
