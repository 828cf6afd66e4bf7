"""Runs every Python example, and the Python code of every page as one program."""

import importlib.util
import re
import runpy
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), flags=re.DOTALL)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page):
    namespace = {"__name__": "manual"}
    for block in python_blocks(page):
        if "import torch" not in block or importlib.util.find_spec("torch"):
            exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#: ]+)[#)]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
