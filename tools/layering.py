#!/usr/bin/env python3
"""Checks that dependencies between packages point only downwards.

Usage: ./bazelw query //... --noimplicit_deps --output=streamed_jsonproto | tools/layering.py
"""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping

Graph = Mapping[str, list[str]]

# The top-level folders that each one may use, together with all that those may use.
USES: Graph = {
    # The root has the archives.
    "": ["benchmarks"],
    "benchmarks": ["trainer"],
    "docs": ["trainer"],
    "trainer": ["models", "eval", "tracking"],
    "models": ["anchors", "sampling"],
    "eval": ["data"],
    "tracking": ["data"],
    "anchors": ["ops"],
    "sampling": ["data", "ops"],
    "data": ["geometry", "tensor"],
    "ops": ["geometry", "tensor"],
    "geometry": ["base"],
    "tensor": ["base"],
    "base": ["third_party", "tools"],
    "third_party": [],
    "tools": ["third_party"],
}

# Components that a consumer must be able to link without the heavy libraries.
LIGHT = ["//anchors:anchors", "//ops:roi_pool"]
HEAVY = ["//third_party:mpi", "//third_party:onednn", "//third_party:opencv"]


def read_graph(lines: Iterable[str]) -> Graph:
    """Each rule's direct dependencies."""
    targets = [json.loads(line) for line in lines]
    return {target["rule"]["name"]: target["rule"].get("ruleInput", []) for target in targets if "rule" in target}


def paths_from(graph: Graph, start: str) -> dict[str, list[str]]:
    """A shortest path to each node that `start` reaches, itself included."""
    paths = {start: [start]}
    queue = [start]
    for node in queue:
        for neighbour in graph.get(node, []):
            if neighbour not in paths:
                paths[neighbour] = [*paths[node], neighbour]
                queue.append(neighbour)
    return paths


def folder_of(label: str) -> str:
    return label.removeprefix("//").split(":")[0].split("/")[0]


def violations(graph: Graph) -> Iterator[str]:
    for target, dependencies in graph.items():
        folder = folder_of(target)
        if folder not in USES:
            yield f"{target}: {folder}/ has no row in tools/layering.py"
            continue
        allowed = paths_from(USES, folder)
        for dependency in dependencies:
            if dependency.startswith("@"):
                # Bazel gives every test a dependency on @platforms.
                if folder != "third_party" and not dependency.startswith("@platforms//"):
                    yield f"{target} uses {dependency} directly, not through //third_party"
            elif folder_of(dependency) not in allowed:
                yield f"{target} uses {dependency}, but {folder}/ may not use {folder_of(dependency)}/"
    for target in LIGHT:
        if target not in graph:
            yield f"{target} is not in the query's output"
        paths = paths_from(graph, target)
        yield from (f"a heavy library is linked: {' -> '.join(paths[heavy])}" for heavy in HEAVY if heavy in paths)


if __name__ == "__main__":
    sys.exit("\n".join(violations(read_graph(sys.stdin))) or None)
