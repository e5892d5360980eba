"""The manual's examples run, its links lead somewhere, and every public name explains itself."""

import inspect
import re
import shlex
import tomllib
from pathlib import Path

import nbformat
import pytest

import santoto as st
from conftest import ROOT
from santoto import cli
from scripts import api

PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda p: p.name
)
@pytest.mark.slow
def test_python_examples_run(page):
    names = {"__name__": "example"}
    for code in blocks(page, "python"):
        exec(code, names)
    assert names["st"] is st


def test_commands_parse_and_the_grid_file_reads(tmp_path):
    lines = [line for page in PAGES for code in blocks(page, "sh") for line in code.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("santoto")
    ]
    assert len(commands) > 2
    assert all(cli.parser().parse_args(command).action for command in commands)
    (tmp_path / "grid.yml").write_text(blocks(ROOT / "docs" / "models.md", "yaml")[0], "utf-8")
    assert cli.main(["run", "grid.yml", "--forecast"]) == 0


def check_links(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        cells = nbformat.reads(text, 4).cells
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), (page.name, target)
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], target


@every_page
def test_links_lead_somewhere(page):
    check_links(page)


def test_links_lead_somewhere_without_a_clone():
    assert cli.main(["lab", "study", "--no-open"]) == 0
    pages = [*Path("study").rglob("*.md"), *Path("study").rglob("*.ipynb")]
    assert {page.parent.name for page in pages} == {"data", "docs", "notebooks"}
    for page in pages:
        check_links(page)


def test_extras_are_installed_by_their_own_packages_names():
    """santoto is not on PyPI, so asking pip for it by name could fetch a stranger's package."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    wanted = {package for name in extras.keys() - {"test"} for package in extras[name]}
    files = [*PAGES, *(ROOT / "santoto").rglob("*.py"), *(ROOT / "notebooks").glob("*.ipynb")]
    text = "\n".join(path.read_text("utf-8") for path in files)
    assert set(re.findall(r'pip install "(.*?)"', text)) == wanted
    assert not re.findall(r"pip install \W*santoto(?!-\d)", text)


def test_the_api_reference_is_current():
    assert api.PAGE.read_text("utf-8") == api.page(), "run `make api`"


def test_every_listed_member_has_a_docstring():
    for name, members in api.MEMBERS.items():
        kind = getattr(st.flow if name == "Task" else st, name)
        assert all(inspect.getdoc(getattr(kind, member)) for member in members.split()), name


def test_every_public_function_has_a_docstring():
    for module in (st, st.stats, st.plots, st.flow):
        for value in filter(callable, (getattr(module, name) for name in module.__all__)):
            assert len(inspect.getdoc(value) or "") > 30, value


def test_committed_notebooks_have_pictures_and_no_path_of_any_machine():
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        text = re.sub(r'"image/png": ".*"', "PICTURE", path.read_text("utf-8"))
        assert not re.search(r"/(tmp|home|root|work|Users)/|widget-view", text), path.name
        assert "PICTURE" in text, path.name
