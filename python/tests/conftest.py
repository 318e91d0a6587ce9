"""The tests run against the installed package, each in an empty folder that has one shader under pressure."""

from collections.abc import Iterator
from pathlib import Path

import pytest

import genlab

VALUES = range(24)
CROWDED = f"""
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u) {{
    {"".join(f"var v{n} = id.x * {n + 3}u;" for n in VALUES)}
    for (var i = 0u; i < (data[id.x] & 3u) + 1u; i++) {{
        {"".join(f"v{n} = (v{n} ^ i) + v{(n + 1) % 24};" for n in VALUES)}
    }}
    data[id.x] = {" ^ ".join(f"v{n}" for n in VALUES)};
}}
"""


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GENLAB_WORKLOAD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def desk(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """`s/a.wgsl` spills in 40 registers, and `t/b.wgsl` is another suite's."""
    folder = tmp_path / "génlab test"
    for name, text in {"s/a.wgsl": CROWDED, "t/b.wgsl": CROWDED.replace("^ i", "* i")}.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(folder)


@pytest.fixture
def shader(desk: None) -> genlab.Shader:
    return genlab.load("s/a.wgsl")
