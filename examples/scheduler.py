#!/usr/bin/env python3
"""A list scheduler that weighs the critical path against pressure, with a parameter that `genlab tune` can search.

    genlab run --scheduler 'external:command=python3 examples/scheduler.py:keep-alive=true:parameters=examples/scheduler.json'

It reads docs/schema/block.schema.json and writes docs/schema/order.schema.json, a line for a line.
"""

import json
import sys
from collections import Counter
from typing import Any


def schedule(block: dict[str, Any]) -> list[int]:
    nodes, registers, thrift = block["nodes"], block["registers"], block["parameters"]["thrift"]
    heights = [0] * len(nodes)
    for index, node in reversed(list(enumerate(nodes))):
        heights[index] = max(
            [node["latency"], *(edge["latency"] + heights[edge["node"]] for edge in node["successors"])]
        )
    readers = Counter(register for node in nodes for register in node["uses"])

    def priority(index: int) -> float:
        freed = [use for use in nodes[index]["uses"] if readers[use] == 1 and not registers[use]["live_out"]]
        growth = sum(registers[it]["bytes"] for it in nodes[index]["defs"]) - sum(
            registers[it]["bytes"] for it in freed
        )
        return float(heights[index] - thrift * growth)

    awaited = [len(node["predecessors"]) for node in nodes]
    ready, order = [index for index, count in enumerate(awaited) if count == 0], []
    while ready:
        best = max(ready, key=priority)
        ready.remove(best)
        order.append(best)
        readers.subtract(nodes[best]["uses"])
        for edge in nodes[best]["successors"]:
            awaited[edge["node"]] -= 1
            if awaited[edge["node"]] == 0:
                ready.append(edge["node"])
    return order


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"format_version": 1, "order": schedule(json.loads(line))}), flush=True)
