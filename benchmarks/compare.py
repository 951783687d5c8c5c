#!/usr/bin/env python3
"""Times a training step and an inference of ours and of torchvision's in turn, and prints the ratios.

Run it with a Python that has torch and torchvision, on an idle machine, after
`./bazelw build //trainer:train //trainer:detect`. The data's images should be 4:3 JPEGs, as BCCD's are. For masks
and keypoints they get random labels, so that both sides have the same number of foreground regions.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent

# Images per step and their short side, as in peer.py.
WORKLOADS = {
    "faster_rcnn_r18_fpn": (2, 480),
    "faster_rcnn_r50_fpn": (2, 600),
    "faster_rcnn_vgg16": (1, 600),
    "mask_rcnn_r50_fpn": (2, 600),
    "keypoint_rcnn_r50_fpn": (2, 600),
}
FOREGROUND = 16
WARM_UP_STEPS = 2


@dataclass(frozen=True)
class Measurement:
    step_seconds: float
    peak_gib: float
    inference_seconds: float


def run(command: list[str], environment: dict[str, str] | None = None) -> tuple[str, float]:
    """A command's standard output and its peak resident memory in GiB. Exits if it fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{errors.read()}{' '.join(command)} failed with status {process.returncode}")
        return output.read(), usage.ru_maxrss / 2**20


def time_peer(preset: str, args: argparse.Namespace) -> Measurement:
    command = [sys.executable, str(ROOT / "benchmarks/peer.py"), "time", preset, f"--runs={args.steps}"]
    output, _ = run(command, {**os.environ, "LD_PRELOAD": str(args.tcmalloc)})
    result = json.loads(output)
    return Measurement(result["train_step_seconds"], result["train_peak_gib"], result["inference_seconds"])


def random_object(width: int, height: int, draw: random.Random) -> dict[str, Any]:
    """Of the sizes of peer.py's, with an ellipse for a mask and 17 keypoints."""
    w, h = (draw.uniform(30, 280) * height / 600 for _ in range(2))
    x, y = draw.uniform(0, width - w), draw.uniform(0, height - h)
    ring = [(x + w * (1 + math.cos(i / 5)) / 2, y + h * (1 + math.sin(i / 5)) / 2) for i in range(31)]
    return {
        "category_id": draw.randint(1, 3),
        "bbox": [x, y, w, h],
        "segmentation": [[value for point in ring for value in point]],
        "keypoints": [value for _ in range(17) for value in (x + w * draw.random(), y + h * draw.random(), 2)],
    }


def write_random_labels(images: list[Path], path: Path) -> Path:
    draw = random.Random(0)
    names = [str(k) for k in range(17)]
    coco: dict[str, list[dict[str, Any]]] = {"images": [], "annotations": []}
    coco["categories"] = [{"id": label, "name": str(label), "keypoints": names} for label in (1, 2, 3)]
    for number, image in enumerate(images):
        width, height = Image.open(image).size
        path.with_name(image.name).symlink_to(image.resolve())
        coco["images"].append({"id": number, "file_name": image.name, "width": width, "height": height})
        coco["annotations"] += [
            {"id": number * FOREGROUND + i, "image_id": number} | random_object(width, height, draw)
            for i in range(FOREGROUND)
        ]
    path.write_text(json.dumps(coco))
    return path


def time_detection(model: Path, images: list[Path], args: argparse.Namespace) -> float:
    """Seconds for an image with 100 detections, from its file to JSON, without the program's start."""

    def seconds(count: int) -> float:
        flags = [f"--model={model}", "--min_score=0", f"--json={model.with_suffix('.json')}"]
        start = time.perf_counter()
        run([str(args.train.with_name("detect")), *flags, *[str(images[0])] * count])
        return time.perf_counter() - start

    return float((seconds(1 + args.steps) - seconds(1)) / args.steps)


def time_ours(preset: str, args: argparse.Namespace) -> Measurement:
    batch, size = WORKLOADS[preset]
    images = sorted(args.data.rglob("*.jpg"))[:20]
    with tempfile.TemporaryDirectory() as folder:
        data, settings = args.data, "validation { enabled: false }"
        if not preset.startswith("faster"):
            data = write_random_labels(images, Path(folder, "labels.json"))
            settings += f" model {{ roi_sampling {{ foreground_fraction: {FOREGROUND / 512} }} }}"
        flags = {
            "data": data,
            "preset": preset,
            "batch": batch,
            "size": size,
            "steps": WARM_UP_STEPS + args.steps,
            "out": Path(folder, "run"),
            "set": settings,
        }
        _, peak_gib = run([str(args.train), *(f"--{name}={value}" for name, value in flags.items())])
        steps = [json.loads(line) for line in Path(folder, "run/metrics.jsonl").read_text().splitlines()]
        inference = time_detection(Path(folder, "run/model_final.safetensors"), images, args)
    return Measurement(statistics.median(step["seconds"] for step in steps[WARM_UP_STEPS:]), peak_gib, inference)


def summarise(rounds: list[Measurement]) -> Measurement:
    return Measurement(
        statistics.median(one.step_seconds for one in rounds),
        max(one.peak_gib for one in rounds),
        statistics.median(one.inference_seconds for one in rounds),
    )


def compare(preset: str, args: argparse.Namespace) -> str:
    """One row of the table."""
    peer_rounds, our_rounds = [], []
    for number in range(1, args.rounds + 1):
        print(f"{preset}: round {number} of {args.rounds}", file=sys.stderr)
        our_rounds.append(time_ours(preset, args))
        peer_rounds.append(time_peer(preset, args))
    peer, ours = summarise(peer_rounds), summarise(our_rounds)
    return (
        f"| `{preset}` | {peer.step_seconds:.2f} s | {ours.step_seconds:.2f} s "
        f"| {peer.step_seconds / ours.step_seconds:.2f}x "
        f"| {peer.peak_gib:.2f} GiB | {ours.peak_gib:.2f} GiB | {ours.peak_gib / peer.peak_gib:.2f} "
        f"| {peer.inference_seconds:.2f} s | {ours.inference_seconds:.2f} s "
        f"| {peer.inference_seconds / ours.inference_seconds:.2f}x |"
    )


def describe_cpu() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{name}, {len(os.sched_getaffinity(0))} threads"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the data set that we train on")
    parser.add_argument("--presets", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=2, help="turns that each side takes")
    parser.add_argument("--steps", type=int, default=5, help="timed steps in a turn")
    parser.add_argument("--train", type=Path, default=ROOT / "bazel-bin/trainer/train")
    parser.add_argument("--tcmalloc", type=Path, default=Path(sys.prefix, "lib/libtcmalloc.so"))
    args = parser.parse_args()
    if min(args.rounds, args.steps) < 1:
        parser.error("--rounds and --steps must be positive")
    if not args.train.is_file():
        parser.error(f"there is no {args.train}: run ./bazelw build //trainer:train")
    if not args.tcmalloc.is_file():
        parser.error(f"there is no {args.tcmalloc}, which speeds up the peer: install gperftools, or give --tcmalloc")

    rows = [compare(preset, args) for preset in args.presets]
    print(describe_cpu(), end="\n\n")
    print("| Preset | Step, torchvision | frcnn | Speed-up | Memory, torchvision | frcnn | Share ", end="")
    print("| Inference, torchvision | frcnn | Speed-up |", "|---" * 10 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
