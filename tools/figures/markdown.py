"""Writes tables, and puts them between the marks of a page."""

import re
import shlex
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

# The text of each figure, by the name in its mark.
Blocks = dict[str, str]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def listing(text: str) -> str:
    return textwrap.indent(textwrap.dedent(text).strip("\n"), "    ")


def command(*words: str) -> str:
    lines = textwrap.wrap(shlex.join(words), 116, break_long_words=False, break_on_hyphens=False)
    return listing(" \\\n    ".join(lines))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(parts)


def names(shaders: Iterable[str]) -> str:
    return ", ".join(f"`{shader}`" for shader in sorted(shaders)) or "none"


def replace_blocks(pages: Sequence[Path], blocks: Blocks) -> None:
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    for name, block in blocks.items():
        marks = re.compile(rf"(?<=<!-- measured: {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        found = [(page, match) for page, text in texts.items() if (match := marks.search(text))]
        if len(found) != 1:
            raise OSError(f"{len(found)} pages have the marks of `{name}`, and one should")
        page, match = found[0]
        texts[page] = f"{texts[page][: match.start()]}\n{block}\n\n{texts[page][match.end() :]}"
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
