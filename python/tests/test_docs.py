"""The pages' Python runs as it stands, and their table of features is the program's."""

import re
from pathlib import Path
from typing import Any

import genlab

DOCS = Path(__file__).parents[2] / "docs"


def run(page: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "page"}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)  # noqa: S102
    return names


def test_the_tutorial_runs_and_explains_the_worst_shader() -> None:
    names = run("tutorial.md")
    assert {row["status"] for row in names["rows"]} == {"ok"}
    worst = re.search(r"explain (\S+)", genlab.compare("study", before="ssa", after="frugal"))
    assert worst and worst[1] == f"builtin:{names['shader'].name}" and Path("why.html").exists()
    assert len(names["tuned"].trials) == 12


def test_the_manual_runs() -> None:
    assert run("python.md")["info"]["row"]["status"] == "ok"


def test_the_manual_describes_every_feature() -> None:
    page = (DOCS / "features.md").read_text(encoding="utf-8")
    for features in genlab.FEATURES.values():
        assert "".join(f"| `{name}` | {meaning} |\n" for name, meaning in features.items()) in page
