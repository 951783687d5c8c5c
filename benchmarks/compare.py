#!/usr/bin/env python3
"""Times frcnn and its peers in turn, and prints one table of ratios. Exits with 1 if a target is missed.

Run it on an idle machine, after `./bazelw build //benchmarks/... //trainer:all //eval:time_coco`, with the Python that
docs/performance.md describes. The data's images should be 4:3 JPEGs, as BCCD's are. For masks and keypoints they get
random labels, so that both sides have the same number of foreground regions.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import BIN, HERE, FailedError, frcnn, note, require_built, run, tcmalloc
from loading import compare_loading as labels
from made_up import write_labels
from ratios import Ratio, parse_ratios, print_ratios


@dataclass(frozen=True)
class Workload:
    # As in peer.py.
    batch: int
    size: int
    # Targets, against torchvision.
    step: float
    memory: float
    inference: float


WORKLOADS = {
    "faster_rcnn_r18_fpn": Workload(2, 480, step=3.5, memory=0.7, inference=2.3),
    "faster_rcnn_r50_fpn": Workload(2, 600, step=2.6, memory=0.7, inference=2),
    "faster_rcnn_vgg16": Workload(1, 600, step=2.6, memory=1, inference=2.2),
    "mask_rcnn_r50_fpn": Workload(2, 600, step=2.6, memory=0.7, inference=2),
    "keypoint_rcnn_r50_fpn": Workload(2, 600, step=2.6, memory=0.7, inference=2.3),
}
RUNTIMES = ["ONNX Runtime", "OpenVINO"]
RUNTIME_TARGET = 1.5
FOREGROUND = 16
WARM_UP_STEPS = 2
PARTS = ["models", "runtimes", "ops", "scoring", "loading"]

Figures = dict[str, float]


def script(name: str, *arguments: str | Path, preload: bool = True) -> str:
    return run([sys.executable, HERE / name, *arguments], tcmalloc() if preload else None).output


def time_detection(model: Path, image: Path, runs: int) -> float:
    """The median seconds for an image with 100 detections, from its file to its line of output."""
    finished = frcnn("detect", *[image] * (2 + 2 * runs), model=model, min_score=0)
    lines = zip(finished.times, finished.output.splitlines(), strict=True)
    times = [time for time, line in lines if image.name in line]
    if len(times) != 100 * (2 + 2 * runs):
        raise FailedError(f"{model} did not find 100 objects in each image")
    return statistics.median(later - earlier for earlier, later in zip(times[199::100], times[299::100], strict=False))


def time_ours(preset: str, args: argparse.Namespace) -> Figures:
    """By the names that peer.py gives its own."""
    workload = WORKLOADS[preset]
    images = sorted(args.data.rglob("*.jpg"))[:20]
    with tempfile.TemporaryDirectory() as folder:
        data, settings, out = args.data, "validation { enabled: false }", Path(folder, "run")
        if not preset.startswith("faster"):
            data = write_labels(Path(folder, "labels.json"), images, FOREGROUND)
            settings += f" model {{ roi_sampling {{ foreground_fraction: {FOREGROUND / 512} }} }}"
        sizes = {"batch": workload.batch, "size": workload.size, "steps": WARM_UP_STEPS + args.steps}
        trained = frcnn("train", data=data, preset=preset, out=out, set=settings, **sizes)
        steps = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
        return {
            "train_step_seconds": statistics.median(step["seconds"] for step in steps[WARM_UP_STEPS:]),
            "train_peak_gib": trained.peak_gib,
            "inference_seconds": time_detection(out / "model_final.safetensors", images[0], args.steps),
        }


def time_runtime(name: str, model: Path, runs: int) -> float:
    # OpenVINO crashes under tcmalloc.
    result = json.loads(script("runtimes.py", "time", name, model, f"--runs={runs}", preload=name != "OpenVINO"))
    if result["agreeing"] < 0.95:
        raise FailedError(f"{name} does not give torchvision's detections")
    return float(result["seconds"])


def compare_model(preset: str, args: argparse.Namespace) -> Iterator[Ratio]:
    runtimes = RUNTIMES if "runtimes" in args.only else []
    rounds: dict[str, list[Figures]] = {name: [] for name in ["frcnn", "torchvision", *runtimes]}
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "model.onnx")
        if runtimes:
            script("runtimes.py", "export", preset, exported)
        for number in range(1, args.rounds + 1):
            note(f"{preset}: round {number} of {args.rounds}")
            for name in runtimes:
                rounds[name].append({"inference_seconds": time_runtime(name, exported, args.steps)})
            rounds["frcnn"].append(time_ours(preset, args))
            if "models" in args.only:
                rounds["torchvision"].append(json.loads(script("peer.py", "time", preset, f"--runs={args.steps}")))

    def ratio(work: str, peer: str, figure: str, target: float) -> Ratio:
        theirs, ours = (statistics.median(one[figure] for one in rounds[side]) for side in (peer, "frcnn"))
        return Ratio(f"`{preset}`: {work}", peer, theirs, ours, target, memory=figure.endswith("gib"))

    if "models" in args.only:
        yield ratio("step", "torchvision", "train_step_seconds", WORKLOADS[preset].step)
        yield ratio("peak memory", "torchvision", "train_peak_gib", WORKLOADS[preset].memory)
        yield ratio("inference", "torchvision", "inference_seconds", WORKLOADS[preset].inference)
    for name in runtimes:
        yield ratio("inference", name, "inference_seconds", RUNTIME_TARGET)


def compare_loading(data: Path) -> Iterator[Ratio]:
    ours = float(run([BIN / "benchmarks/loading/load_batches", data]).output)
    yield Ratio("An image into a batch, on one thread", "torchvision", float(script("peer.py", "load", data)), ours)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "coco.json")
        labels.generate(path)
        our_run = run([BIN / "benchmarks/loading/load_labels", path])
        peer_run = run([sys.executable, "-c", labels.PEER, path])
    work = f"Loading {labels.POLYGONS:,} polygons"
    yield Ratio(work, "pycocotools", peer_run.seconds, our_run.seconds)
    yield Ratio(f"{work}: peak memory", "pycocotools", peer_run.peak_gib, our_run.peak_gib, memory=True)


def compare_all(args: argparse.Namespace) -> Iterator[Ratio]:
    if {"models", "runtimes"} & set(args.only):
        for preset in args.presets:
            yield from compare_model(preset, args)
    if "ops" in args.only:
        note("Ops")
        yield from parse_ratios(script("compare_ops.py", "--repeats=7", "--json"))
    if "scoring" in args.only:
        note("Scoring")
        yield from parse_ratios(script("compare_scoring.py", "--json", preload=False))
    if "loading" in args.only:
        note("Loading")
        yield from compare_loading(args.data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the data set that we train on")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--presets", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=2, help="turns that each side takes")
    parser.add_argument("--steps", type=int, default=5, help="timed steps in a turn")
    args = parser.parse_args()
    if min(args.rounds, args.steps) < 1:
        parser.error("--rounds and --steps must be positive")
    require_built("//trainer:train", "//trainer:detect")
    if {"ops", "scoring", "loading"} & set(args.only):
        loaders = (f"//benchmarks/loading:load_{what}" for what in ("batches", "labels"))
        require_built("//benchmarks:ops_benchmark", "//eval:time_coco", *loaders)
    ratios: list[Ratio] = []
    try:
        ratios.extend(compare_all(args))
    except FailedError as error:
        sys.exit(str(error))
    finally:
        print_ratios(ratios)
    sys.exit(any(ratio.missed for ratio in ratios))


if __name__ == "__main__":
    main()
