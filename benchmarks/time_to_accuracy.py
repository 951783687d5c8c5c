#!/usr/bin/env python3
"""Trains torchvision's and our Faster R-CNN alike on a VOC folder, and then our default, and compares their scores.

All start from the same ResNet-18, train on `trainval` and are scored on `test`, by our `eval`. Results stay in --out,
and a second call goes on from those that are there. Needs what peer.py needs, and `./bazelw build //trainer:all`.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import HERE, frcnn, note, print_table, require_built, run, tcmalloc

SEEDS = range(3)


@dataclass(frozen=True)
class Outcome:
    ap: float
    ap50: float
    seconds: float
    # The seconds since the start, and AP50, of each validation.
    curve: list[tuple[float, float]]


def train_ours(args: argparse.Namespace, out: Path, **flags: object) -> Outcome:
    # A resumed run's time would not be a whole run's.
    shutil.rmtree(out, ignore_errors=True)
    finished = frcnn("train", data=args.data, split="trainval", val_split="test", out=out, **flags)
    lines = zip(finished.times, finished.output.splitlines(), strict=True)
    curve = [(time, float(found[1])) for time, line in lines if (found := re.search(r"validation .*AP50 (\S+)", line))]
    scores = json.loads((out / "eval.json").read_text())["bbox"]
    return Outcome(scores["AP"], scores["AP50"], finished.seconds, curve)


def train_peer(args: argparse.Namespace, out: Path) -> Outcome:
    cache = os.environ.get("FRCNN_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "frcnn")
    body = Path(cache, "weights/timm/resnet18.a1_in1k/model.safetensors")
    results, scores_file = out.with_suffix(".results.json"), out.with_suffix(".scores.json")
    command = [sys.executable, HERE / "peer_training.py", args.data, body, results, f"--steps={args.steps}"]
    seconds = float(run(command, tcmalloc()).output)
    frcnn("eval", data=args.data, split="test", results=results, json=scores_file)
    scores = json.loads(scores_file.read_text())["bbox"]
    return Outcome(scores["AP"], scores["AP50"], seconds, [])


def outcome_of(name: str, args: argparse.Namespace, **flags: object) -> Outcome:
    record = args.out / f"{name}.json"
    if not record.exists():
        note(f"Training {name}")
        out = args.out / f"{name}-run"
        outcome = train_peer(args, out) if name == "torchvision" else train_ours(args, out, **flags)
        record.write_text(json.dumps(asdict(outcome)))
    return Outcome(**json.loads(record.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="such as BCCD")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=600)
    args = parser.parse_args()
    require_built("//trainer:train", "//trainer:eval")
    args.out.mkdir(parents=True, exist_ok=True)
    record, settings = args.out / "settings.txt", f"--data={args.data.resolve()} --steps={args.steps}"
    if record.exists() and record.read_text() != settings:
        parser.error(f"{args.out} holds the results of {record.read_text()}")
    if not record.exists() and any(args.out.iterdir()):
        parser.error(f"{args.out} holds other files")
    record.write_text(settings)

    # This one downloads the body.
    default = outcome_of("default", args)
    peer = outcome_of("torchvision", args)
    same = {"preset": "faster_rcnn_r18_fpn", "size": 480, "steps": args.steps}
    same["set"] = f"validation {{ every: {args.steps} }}"
    ours = [outcome_of(f"seed{seed}", args, seed=seed, **same) for seed in SEEDS]

    rows = {"torchvision": peer, **{f"frcnn, seed {seed}": ours[seed] for seed in SEEDS}, "frcnn's default": default}
    print_table(
        ["Run", "AP", "AP50", "Time"],
        ([name, f"{one.ap:.3f}", f"{one.ap50:.3f}", f"{one.seconds:.0f} s"] for name, one in rows.items()),
    )
    print(f"\nOur mean AP is {100 * (statistics.mean(one.ap for one in ours) - peer.ap):+.1f} points from theirs.")
    reached = next((time for time, ap50 in default.curve if ap50 >= peer.ap50), None)
    when = "never" if reached is None else f"after {reached:.0f} s, {reached / peer.seconds:.0%} of their time"
    print(f"The default reaches their AP50 {when}.")


if __name__ == "__main__":
    main()
