"""Rebuild the notebooks' committed outputs. Give numbers, such as 01 04, to rebuild only some."""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def rebuild_notebook(path: Path) -> None:
    """Run it in an empty folder, and keep only what shows without a kernel."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "data", Path(scratch, "data"))
        folder = Path(scratch, "notebooks")
        folder.mkdir()
        NotebookClient(notebook, store_widget_state=False, record_timing=False).execute(cwd=folder)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if keep_static(output)]
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


def keep_static(output: nbformat.NotebookNode) -> bool:
    """Strip a live widget down to its picture; a progress bar has none, and goes."""
    data = output.get("data", {})
    return data.pop(WIDGET_VIEW, None) is None or "image/png" in data


if __name__ == "__main__":
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        if path.name.startswith(tuple(sys.argv[1:]) or ""):
            start = time.perf_counter()
            rebuild_notebook(path)
            print(f"{path.name}: {time.perf_counter() - start:.0f} s")
