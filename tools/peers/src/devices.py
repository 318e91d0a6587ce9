"""The GPUs that fake_i915.c can imitate, and the Mesa installation that compiles for them."""

import argparse
import platform
import sys
from pathlib import Path
from typing import NamedTuple

import host


class Device(NamedTuple):
    """Only the size of a subslice reaches the compiler, as its limit on a workgroup's threads.

    The sizes are typical of each family, and were not checked against a part.
    """

    pci_id: int
    revision: int
    subslices: int
    eus_per_subslice: int
    threads_per_eu: int
    own_memory: bool
    generation: float
    target: str  # genlab's name for the instruction set

    @property
    def driver(self) -> str:
        return "intel" if self.generation >= 9 else "intel_hasvk"

    @property
    def grf_bytes(self) -> int:
        return 64 if self.generation >= 20 else 32

    @property
    def narrowest(self) -> int:
        """SIMD width"""
        return self.grf_bytes // 4

    @property
    def has_lsc(self) -> bool:
        return self.generation >= 12.5

    @property
    def most_registers(self) -> int:
        """That Mesa gives a thread."""
        return 256 if self.generation >= 30 else 128

    def description(self) -> str:
        return " ".join(str(int(field)) for field in self[:6])


# The first of each target is the one that genlab's device of that name is compared with.
DEVICES = {
    "bdw": Device(0x1616, 9, 3, 8, 7, False, 8, "gen8"),
    "skl": Device(0x1912, 6, 3, 8, 7, False, 9, "gen9"),
    "icl": Device(0x8A52, 7, 8, 8, 7, False, 11, "gen11"),
    "tgl": Device(0x9A49, 3, 6, 16, 7, False, 12, "xe-lp"),
    "dg2": Device(0x56A0, 8, 8, 16, 8, True, 12.5, "xe-hpg"),
    "mtl": Device(0x7D55, 8, 8, 16, 8, False, 12.5, "xe-hpg"),
    "lnl": Device(0x64A0, 4, 8, 8, 8, False, 20, "xe2"),
    "bmg": Device(0xE20B, 4, 8, 8, 8, True, 20, "xe2"),
    "ptl": Device(0xB080, 4, 4, 8, 10, False, 30, "xe3"),
}


def mesa_name(name: str) -> str:
    """Of a device that is given by Mesa's name or by genlab's."""
    name = name.lower()
    return next((key for key, device in DEVICES.items() if device.target == name), name)


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", type=mesa_name, choices=DEVICES, default="skl", help="or genlab's; default skl")


def launch(device: Device, root: Path | None) -> tuple[list[str | Path], dict[str, str]]:
    """The command and environment that run the worker on the system's Mesa, or on one from get-mesa."""
    worker, shim = host.build("anv_compile.cpp"), host.build("fake_i915.c")
    env = {"FAKE_GPU": device.description(), "LD_LIBRARY_PATH": str(shim.parent), "LD_PRELOAD": shim.name}
    if root is None:
        return [worker], host.driver_env(device.driver) | env

    root = root.resolve()
    libraries = root / "usr" / "lib" / f"{platform.machine()}-linux-gnu"
    manifest = next((root / "usr/share/vulkan/icd.d").glob(f"{device.driver}_icd*.json"), None)
    loader = next(libraries.glob("ld-linux*"), None)  # a newer Mesa needs its own C library
    if not manifest or not loader:
        sys.exit(f"mesa-compile: {root} was not made by get-mesa")
    env["LD_LIBRARY_PATH"] += f":{libraries}"
    return [loader, worker], host.vulkan_env(manifest) | env
