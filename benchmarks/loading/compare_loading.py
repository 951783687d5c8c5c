#!/usr/bin/env python3
"""Times the loading of labels, and takes each process's peak memory.

  compare_loading.py coco FILE     against pycocotools; FILE is generated if it is not there
  compare_loading.py scale VOC     `check` on a VOC set, and on ten copies of it

Build //benchmarks/loading:load_labels and //trainer:check first.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# Those of COCO's train2017, whose file has 470 MB.
IMAGES = 118_000
POLYGONS = 860_000

PEER = """
import os, sys
from pycocotools.coco import COCO
print(len(COCO(sys.argv[1]).anns), flush=True)
os._exit(0)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def annotation(draw: random.Random, number: int) -> dict[str, object]:
    x, y, width, height = (round(draw.uniform(5, 235), 2) for _ in range(4))
    corners = draw.randint(4, 44)
    ring = [round(at + side * draw.random(), 2) for _ in range(corners) for at, side in ((x, width), (y, height))]
    return {
        "segmentation": [ring],
        "area": width * height * draw.random(),
        "iscrowd": 0,
        "image_id": draw.randrange(IMAGES),
        "bbox": [x, y, width, height],
        "category_id": draw.randint(1, 80),
        "id": number,
    }


def generate(path: Path) -> None:
    draw = random.Random(0)
    images = [
        {
            "license": 1,
            "file_name": f"{i:012}.jpg",
            "coco_url": f"http://example.org/train2017/{i:012}.jpg",
            "height": 480,
            "width": 640,
            "date_captured": "2013-11-14 11:18:45",
            "id": i,
        }
        for i in range(IMAGES)
    ]
    categories = [{"id": i, "name": f"class {i}"} for i in range(1, 81)]
    with path.open("w") as file:
        file.write(f'{{"images": {json.dumps(images)}, "annotations": [')
        for number in range(POLYGONS):
            file.write("," * (number > 0) + json.dumps(annotation(draw, number), separators=(",", ": ")))
        file.write(f'], "categories": {json.dumps(categories)}}}')


def run(command: list[str]) -> tuple[Cost, str]:
    """The cost of one run, and the last line that it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024), output.splitlines()[-1]


def compare(commands: dict[str, list[str]], rounds: int) -> None:
    """Runs two commands in turn, and prints the second's median costs over the first's."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    costs = []
    for name in commands:
        cost = Cost(*map(statistics.median, zip(*(turn[name][0] for turn in runs), strict=True)))
        print(f"{name:12} {cost.seconds:6.2f} s {cost.megabytes:6.0f} MiB   {runs[0][name][1]}")
        costs.append(cost)
    first, second = costs
    print(f"{'ratio':12} {second.seconds / first.seconds:6.2f} x {second.megabytes / first.megabytes:6.2f} x")


def copy_voc(source: Path, target: Path, copies: int) -> None:
    """Each copy of an image differs in a last byte, which decoders pass over."""
    target.mkdir()
    for labels in (source / "Annotations").glob("*.xml"):
        image = (source / "JPEGImages" / f"{labels.stem}.jpg").read_bytes()
        for copy in range(copies):
            shutil.copy(labels, target / f"{labels.stem}_{copy}.xml")
            (target / f"{labels.stem}_{copy}.jpg").write_bytes(image + bytes([copy]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["coco", "scale"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "bazel-bin")
    args = parser.parse_args()
    if args.what == "coco":
        if not args.path.exists():
            generate(args.path)
        ours = [str(args.bin / "benchmarks/loading/load_labels"), str(args.path)]
        compare({"frcnn": ours, "pycocotools": [sys.executable, "-c", PEER, str(args.path)]}, args.rounds)
        return
    with tempfile.TemporaryDirectory() as folder:
        commands = {}
        for copies in (1, 10):
            copy_voc(args.path, Path(folder, str(copies)), copies)
            commands[f"{copies} x"] = [str(args.bin / "trainer/check"), f"--data={folder}/{copies}"]
        compare(commands, args.rounds)


if __name__ == "__main__":
    main()
