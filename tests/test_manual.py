"""Runs every Python example, and the code and checks of every page (see manual.py)."""

import re
import runpy
import sys
from pathlib import Path

import manual
import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def name_of(path):
    return path.relative_to(CHECKOUT).as_posix()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_marks(page):
    is_long = page.parent.name == "tutorials" or page.name == "search.md"
    return pytest.param(page, marks=[pytest.mark.slow] if is_long else [])


@pytest.mark.parametrize("page", [with_marks(p) for p in PAGES if manual.has_code(p)], ids=name_of)
def test_the_code_of_a_page_runs_and_bears_out_its_claims(page):
    manual.run(page)


def test_a_false_claim_fails(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nerror = 2\n```\n\nIt is small.\n<!-- assert error < 1 -->\n")
    with pytest.raises(AssertionError):
        manual.run(page)


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("examples/*.py")), ids=name_of)
def test_an_example_runs(path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    for target in re.findall(r"\]\(([^)#: ]+)[#)]", prose):
        assert (page.parent / target).exists(), target
