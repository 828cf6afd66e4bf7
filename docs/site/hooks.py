"""What MkDocs adds to the Markdown: the API reference, linked source files, and equations."""

import html
import posixpath
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File, InclusionLevel

CHECKOUT = Path(__file__).resolve().parents[2]
MODULES = sorted(
    path.stem
    for path in (CHECKOUT / "python/echogate").glob("[a-z]*")
    if path.suffix == ".py" or path.is_dir()
)
OPTIONS = {
    "forecast": "members: [Forecaster, Forecast, Backtest, Scores]",
    "nn": "inherited_members: false",  # those of Layer would be repeated for every layer
}
SOURCES = [
    path.relative_to(CHECKOUT).as_posix()
    for pattern in ("*.md", "examples/**/*.py", "examples/**/*.cpp", "benchmarks/*.py")
    for path in CHECKOUT.glob(pattern)
    if path.name != "README.md"
]


def on_config(config):
    (reference,) = (section["API"] for section in config.nav if "API" in section)
    reference += [{name: f"reference/{name}.md"} for name in [*MODULES, "load"]]


def on_files(files, config):
    pages = {
        f"reference/{name}.md": f"# echogate.{name}\n\n::: echogate.{name}\n"
        f"    options: {{{OPTIONS.get(name, '')}}}"
        for name in [*MODULES, "load"]
    }
    for name in SOURCES:
        text = (CHECKOUT / name).read_text(encoding="utf-8")
        if name.endswith(".md"):
            pages[page_of_source(name)] = text.replace("](docs/", "](../")
        else:
            pages[page_of_source(name)] = f"# {name}\n\n```{name.rpartition('.')[2]}\n{text}```"
    for address, text in pages.items():
        listed = InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, address, content=text, inclusion=listed))


def page_of_source(name):
    return f"source/{name.removesuffix('.md')}.md"


def on_page_markdown(markdown, page, **_):
    """Points each link that leaves docs/ at the site's copy of that file."""
    folder = posixpath.dirname(page.file.src_uri) or "."

    def redirect(link):
        name = posixpath.normpath(posixpath.join("docs", folder, link[0]))
        return posixpath.relpath(page_of_source(name), folder) if name in SOURCES else link[0]

    return re.sub(r"(?<=\]\()\.\./[^)#]+", redirect, markdown)


def on_page_content(content, **_):
    """Turns LaTeX into MathML, which browsers draw with no script."""

    def render(equation):
        display = "block" if equation[1] == "div" else "inline"
        mathml = convert(html.unescape(equation[2]), display=display)
        return f'<{equation[1]} class="equation">{mathml}</{equation[1]}>'

    pattern = r'<(div|span) class="arithmatex">\s*\\[(\[](.*?)\\[)\]]\s*</\1>'
    return re.sub(pattern, render, content, flags=re.DOTALL)
