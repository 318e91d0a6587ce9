"""Loading, running and explaining, and the command that comes with the package."""

import subprocess
import sys
import tomllib
from pathlib import Path

import gymnasium
import pandas
import pytest

import genlab

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("genlab"))


def test_the_names_that_scripts_rely_on() -> None:
    shader = genlab.load("builtin:kernels/matmul_8x8.wgsl")
    row = shader.run(allocator="ssa", scheduler="adaptive", grf=64)
    assert (row["status"], row["suite"], row["grf_budget"]) == ("ok", "kernels", 64) and row["fills"] > 0

    def victim(candidates: genlab.Candidates) -> object:
        return candidates["next_use"].argmax()

    row = shader.run(allocator=genlab.with_eviction("furthest", victim), grf=64)
    assert (row["status"], row["allocator"]) == ("ok", "furthest")
    env = gymnasium.make("genlab/Evict-v0", paths=["builtin:kernels"], grf=48)
    assert env.reset(options={"shader": "kernels/matmul_8x8.wgsl"})[0]["action_mask"].sum() > 1


def test_rows_are_those_of_the_results_file(shader: genlab.Shader) -> None:
    results = genlab.run(["s"], allocator=["ssa", "coloring"], grf=[64, 40], waves=1, out="study")
    table, stored = pandas.DataFrame(results), pandas.read_csv("study/results.csv", dtype={"shader_hash": str})
    assert list(table) == list(stored) and len(table) == 8 and Path("study/report.html").exists()
    for column in "allocator", "grf_budget", "cycles", "estimated_cycles", "shader_hash":
        assert list(table[column]) == list(stored[column])
    row = shader.run(allocator="coloring", grf=40, waves=1)
    assert row in results and row.times["simulate_ms"]
    assert "coloring" in results.summary and "cycles" in genlab.compare("study", before="ssa", after="coloring")


def test_a_run_with_no_folder_leaves_nothing() -> None:
    counts = []
    rows = genlab.run(Path("s"), allocator="ssa", scheduler="none", grf=40, progress=lambda *it: counts.append(it))
    assert [row["status"] for row in rows] == ["ok"] and counts[-1] == (1, 1)
    assert sorted(path.name for path in Path().iterdir()) == ["s", "t"]


def test_mistakes_are_named(shader: genlab.Shader) -> None:
    with pytest.raises(genlab.Error, match="missing.wgsl"):
        genlab.load("missing.wgsl")
    with pytest.raises(genlab.Error, match="did you mean `coloring`"):
        shader.run(allocator="colouring")
    with pytest.raises(genlab.Error, match="invalid value '-1' for '--seed"):
        shader.run(seed=-1)
    with pytest.raises(genlab.Error, match="one value on each axis"):
        shader.run(allocator="ssa,timed")
    with pytest.raises(TypeError, match="no argument `entry`"):
        shader.run(entry="main")  # type: ignore[call-arg]
    with pytest.raises(ValueError, match="`grf` has no value"):
        genlab.run("s", grf=[])
    with pytest.raises(ValueError, match="no path"):
        genlab.run([])
    with pytest.raises(genlab.Error, match="no-allocation"):
        shader.compile(grf=2)
    assert shader.run(grf=2)["status"] == "no-allocation"


def test_an_explanation_shows_in_a_notebook(shader: genlab.Shader) -> None:
    why = shader.explain(allocator="ssa", grf=40, against=genlab.with_eviction("last", lambda _: -1))
    assert "last" in str(why) and why.html.lower().startswith("<!doctype html>")
    assert why._repr_html_().startswith("<iframe") and "<script" not in why._repr_html_()


def test_the_command_is_installed(shader: genlab.Shader) -> None:
    words = [COMMAND, "compile", "s/a.wgsl", "--grf", "40"]
    assert subprocess.check_output(words, text=True) == shader.compile(grf=40).assembly
    assert subprocess.run([COMMAND, "compile", "missing.wgsl"], check=False).returncode == 2


def test_a_script_becomes_a_command_that_slurm_can_start() -> None:
    Path("mine.py").write_text("import genlab\ngenlab.main(genlab.with_eviction('last', lambda _: -1))\n")
    words = [
        "slurm",
        "s",
        "--allocator",
        "last",
        "--scheduler",
        "none",
        "--grf",
        "40",
        "--shards",
        "1",
        "--out",
        "jobs",
    ]
    subprocess.run([sys.executable, "mine.py", *words], check=True)
    subprocess.run(["env", "SLURM_ARRAY_TASK_ID=0", "sh", "jobs/slurm/shard.sh"], check=True)
    assert list(pandas.read_csv("jobs/slurm/shards/0-of-1/results.csv")["status"]) == ["ok"]


def test_both_folders_install_the_same_package() -> None:
    outer, inner = (tomllib.loads((ROOT / name / "pyproject.toml").read_text()) for name in (".", "python"))
    assert (outer["project"], outer["build-system"]) == (inner["project"], inner["build-system"])
    assert inner["tool"]["maturin"].items() <= outer["tool"]["maturin"].items()
