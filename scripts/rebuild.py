"""Rebuild the notebooks' committed outputs. Give numbers, such as 01 04, to rebuild only some."""

from __future__ import annotations

import base64
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.lab import Lab

ROOT = Path(__file__).parents[1]
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
WARNING = re.compile(r"^\S+:\d+: (\w+Warning: .*\n)(?:  .*\n)?", re.MULTILINE)  # less its path
PICTURED: set[str] = set()


def rebuild_notebook(path: Path) -> None:
    """Run it in an empty folder, and keep only what shows without a kernel."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, store_widget_state=False, record_timing=False).execute(cwd=folder)
    widgets = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        kept = []
        for output in cell.outputs:
            data = output.get("data", {})
            if data.pop(WIDGET_VIEW, None):
                if not data["text/plain"].startswith("<santoto "):
                    continue  # a progress bar
                widgets.append(data)
            if output.get("name") == "stderr":
                output.text = WARNING.sub(r"\1", output.text)
            kept.append(output)
        cell.outputs = kept
    for data, picture in zip(widgets, screenshots(path) if widgets else [], strict=True):
        data["image/png"] = base64.b64encode(picture).decode()
        label = data["text/plain"].removeprefix("<santoto ").partition(":")[0].replace(" ", "-")
        if label not in PICTURED:
            PICTURED.add(label)
            (ROOT / "docs" / "pictures" / f"{label}.png").write_bytes(picture)
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


def screenshots(path: Path) -> list[bytes]:
    """Each of a notebook's widgets, as JupyterLab shows it."""
    with Lab(width=1150) as lab:
        shutil.copy(path, lab.root)
        widgets = lab.open(path.name)
        widgets.first.wait_for()
        lab.page.wait_for_timeout(3_000)
        return [widget.screenshot() for widget in widgets.all()]


if __name__ == "__main__":
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        if path.name.startswith(tuple(sys.argv[1:]) or ""):
            start = time.perf_counter()
            rebuild_notebook(path)
            print(f"{path.name}: {time.perf_counter() - start:.0f} s")
