#!/usr/bin/env python3
"""A local register allocator: Belady's rule within each block, and memory between blocks.

    genlab run --allocator 'ssa,external:command=python3 examples/allocator.py' --grf 64

It reads docs/schema/problem.schema.json and writes docs/schema/allocation.schema.json, a line for a line.
"""

import bisect
import heapq
import json
import math
import sys
from collections import defaultdict
from typing import Any

Json = dict[str, Any]


class Allocator:
    def __init__(self, problem: Json) -> None:
        self.insts: list[Json] = problem["insts"]
        self.blocks: list[Json] = problem["blocks"]
        self.slots: set[int] = set(problem["slots"])
        self.edits: list[Json] = []
        self.now = 0  # the instruction that edits stand before
        self.held: dict[int, int] = {}  # slot -> value
        self.homes: dict[int, int] = {}  # value -> spill slot
        self.busy_until: list[tuple[int, int]] = []  # a heap of (instruction, spill slot)
        self.needed: dict[int, list[int]] = defaultdict(list)  # value -> where it is read or leaves a block
        for index, inst in enumerate(self.insts):
            for value in [value for use in inst["uses"] for value in use["values"]] + self.leaving(index):
                self.needed[value].append(index)

    def leaving(self, index: int) -> list[int]:
        """The values that must be in memory after a block's last instruction."""
        inst = self.insts[index]
        if inst["kind"] not in ("jump", "branch"):
            return []
        successors = [self.blocks[successor] for successor in self.blocks[inst["block"]]["successors"]]
        return [*inst.get("args", []), *(value for block in successors for value in block["live_in"])]

    def next_use(self, value: int, start: int) -> float:
        uses = self.needed[value]
        at = bisect.bisect_left(uses, start)
        return uses[at] if at < len(uses) else math.inf

    def edit(self, kind: str, src: int, dst: int) -> None:
        self.edits.append({"before": self.now, "kind": kind, "src": src, "dst": dst})

    def spill_slot(self, until: int) -> int:
        """A spill slot that nothing else uses from now until an instruction."""
        expired = self.busy_until and self.busy_until[0][0] < self.now
        home = heapq.heappop(self.busy_until)[1] if expired else len(self.busy_until)
        heapq.heappush(self.busy_until, (until, home))
        return home

    def save(self, slot: int, value: int) -> None:
        """Values never change, so one store is enough."""
        if value not in self.homes:
            self.homes[value] = self.spill_slot(self.needed[value][-1])
            self.edit("spill", slot, self.homes[value])

    def place(self, inst: Json, pending: list[int], placed: dict[int, range]) -> dict[int, range] | None:
        """Slots for the pending operands, those that disturb least first, backtracking where tuples do not fit."""
        if not pending:
            return placed
        index, uses = pending[0], len(inst["uses"])
        operand = (inst["uses"] + inst["defs"])[index]
        apart = [run for other, run in placed.items() if index < uses or other >= uses or inst["early_clobber"]]
        free = self.slots.intersection(operand["within"] or self.slots).difference(inst["reserved"], *apart)
        read = {value for use in inst["uses"] for value in use["values"]} if index < uses else set()

        def cost(slot: int, wanted: int) -> float:
            value = self.held.get(slot)
            if value is None or value == wanted:
                return 0 if value is None else -2
            return 2 if value in read else 1 / (self.next_use(value, self.now + 1) - self.now)

        runs = [range(start, start + len(operand["values"])) for start in sorted(free)]
        for run in sorted(filter(free.issuperset, runs), key=lambda run: sum(map(cost, run, operand["values"]))):
            if found := self.place(inst, pending[1:], {**placed, index: run}):
                return found
        return None

    def step(self, inst: Json) -> list[int]:
        operands, uses = inst["uses"] + inst["defs"], len(inst["uses"])
        order = sorted(range(len(operands)), key=lambda index: (index >= uses, -len(operands[index]["values"])))
        runs = self.place(inst, order, {})
        if runs is None:
            sys.exit(f"the operands of instruction {self.now} do not fit")
        parts = [dict(zip(runs[index], operand["values"], strict=True)) for index, operand in enumerate(operands)]
        loads = {slot: value for part in parts[:uses] for slot, value in part.items() if self.held.get(slot) != value}
        results = {slot: value for part in parts[uses:] for slot, value in part.items()}

        sources = {value: slot for slot, value in self.held.items() if slot not in loads}
        leaving = set(self.leaving(self.now))
        for slot, value in self.held.items():
            is_lost = slot in loads or slot in results or slot in inst["reserved"]
            is_needed = self.next_use(value, self.now + 1) < math.inf
            if (is_lost and is_needed) or value in leaving or (value in loads.values() and value not in sources):
                self.save(slot, value)
        for slot, value in loads.items():
            kind, src = ("move", sources[value]) if value in sources else ("fill", self.homes[value])
            self.edit(kind, src, slot)
        self.held = {slot: value for slot, value in self.held.items() if slot not in inst["reserved"]} | loads | results
        return [runs[index].start for index in range(len(operands))]

    def pass_arguments(self, jump: Json) -> None:
        """Copies arguments to parameters in memory. One that is itself a parameter there is set aside first."""
        target = self.blocks[self.blocks[jump["block"]]["successors"][0]]
        last_jump = max(self.blocks[source]["range"]["end"] for source in target["predecessors"])
        pairs = zip(jump["args"], target["params"], strict=True)
        first: list[tuple[int, int]] = []
        second: list[tuple[int, int]] = []
        for arg, param in [(arg, param) for arg, param in pairs if arg != param and self.needed[param]]:
            if param not in self.homes:
                self.homes[param] = self.spill_slot(max(last_jump, self.needed[param][-1]))
            source = self.homes[arg]
            if arg in target["params"]:
                source = self.spill_slot(self.now)
                first.append((self.homes[arg], source))
            second.append((source, self.homes[param]))
        for src, dst in first + second:
            slot = min(self.slots.difference(jump["reserved"]))
            self.edit("fill", src, slot)
            self.edit("spill", slot, dst)

    def run(self) -> Json:
        operands = []
        for index, inst in enumerate(self.insts):
            self.now = index
            if inst["kind"] == "label":
                self.held = {}
            operands.append(self.step(inst))
            if inst["kind"] == "jump":
                self.pass_arguments(inst)
        return {"format_version": 1, "operands": operands, "edits": self.edits}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(Allocator(json.loads(line)).run()), flush=True)
