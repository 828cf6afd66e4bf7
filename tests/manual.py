"""Runs the Python code of a page of the manual as one program.

Beside its `python` fences, a page may hold:

- a `text` fence with `title="Output"`, which shows what the block above it printed;
- a picture, which shows the figure that the code above it drew;
- a `c` fence with a title, which is written to a file of that name;
- a comment such as `<!-- assert valid > 15 -->`, which checks a claim that the prose makes.

The tests run the code and the checks. To write the outputs and the pictures too:

    python tests/manual.py docs/tutorials/chaos.md
"""

import contextlib
import importlib.util
import io
import os
import re
import sys
import tempfile
from pathlib import Path

PARTS = re.compile(
    r"```python\n(?P<code>.*?)```"
    r"|<!-- (?P<check>assert .*?) -->"
    r'|```text title="Output"\n(?P<output>.*?)```'
    r'|```c title="(?P<file>[^"]+)"\n(?P<source>.*?)```'
    r"|!\[[^]]*\]\((?P<picture>[^)]+\.png)\)",
    re.DOTALL,
)


def has_code(page):
    return "```python" in page.read_text(encoding="utf-8")


def run(page, save_picture=None):
    """Returns the page's text with fresh outputs."""
    text, namespace, printed = page.read_text(encoding="utf-8"), {"__name__": "manual"}, ""

    def visit(part):
        nonlocal printed
        if code := part["code"] or part["check"]:
            if "import torch" in code and not importlib.util.find_spec("torch"):
                return part[0]
            lines_before = "\n" * text.count("\n", 0, part.start(part.lastgroup))
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(lines_before + code, page, "exec"), namespace)
            printed = output.getvalue() if part["code"] else printed
        elif part["file"]:
            Path(part["file"]).write_text(part["source"], encoding="utf-8")
        elif part["picture"]:
            if save_picture:
                save_picture(page.parent / part["picture"])
        else:
            assert printed, f"{page.name} shows an output, but the code above it prints nothing"
            return f'```text title="Output"\n{printed}```'
        return part[0]

    return PARTS.sub(visit, text)


def save_picture(path):
    """Saves the open figure, if there is one, in few colours so that the file is small."""
    import matplotlib.pyplot as plt
    from PIL import Image

    if plt.get_fignums():
        plt.savefig(drawn := io.BytesIO(), dpi=100)
        plt.close("all")
        image = Image.open(drawn).convert("RGB")
        image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=0).save(path, optimize=True)


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "Agg"
    pages = [Path(name).resolve() for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for page in pages:
            page.write_text(run(page, save_picture), encoding="utf-8")
