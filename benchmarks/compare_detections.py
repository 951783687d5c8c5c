#!/usr/bin/env python3
"""Exports torchvision's three ResNet-50 models, converts them, and compares their detections with ours.

Run it with a Python that has torch, torchvision and pycocotools, after
`./bazelw build //trainer:convert //trainer:detect`. Exits with 1 if they differ by more than rounding.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

ROOT = Path(__file__).resolve().parent.parent
PRESETS = ["faster_rcnn_r50_fpn", "mask_rcnn_r50_fpn", "keypoint_rcnn_r50_fpn"]
LIMITS = {"unmatched": 0, "box error": 0.5, "score error": 1e-3, "mask area error": 0.01, "keypoints astray": 0.01}


def detect_both(preset: str, image: Path, folder: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    binaries, model, found = ROOT / "bazel-bin/trainer", folder / "model.safetensors", folder / "ours.json"
    weights = folder / "weights.safetensors"
    sizes = "model { preprocess { short_side: 600 max_long_side: 800 } }"
    commands: list[list[str | Path]] = [
        [sys.executable, ROOT / "benchmarks/peer.py", "export", preset, image, folder],
        [binaries / "convert", f"--preset={preset}", f"--weights={weights}", f"--out={model}", f"--set={sizes}"],
        [binaries / "detect", f"--model={model}", "--min_score=0.05", f"--json={found}", image],
    ]
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "detections.json").read_text()), json.loads(found.read_text())


def differences(theirs: dict[str, Any], found: list[dict[str, Any]]) -> dict[str, float]:
    """The worst of each kind. Near ties may be in either order, so detections are paired by place and class."""
    boxes = np.array([one["bbox"] for one in found])
    boxes[:, 2:] += boxes[:, :2]
    distances = np.abs(np.array(theirs["boxes"])[:, None] - boxes).max(2)
    distances[np.array(theirs["labels"])[:, None] != [int(one["label"]) for one in found]] = np.inf
    ours = [found[i] for i in distances.argmin(1)]
    result = {
        "unmatched": len(found) - len(set(distances.argmin(1))),
        "box error": distances.min(1).max(),
        "score error": np.abs(np.subtract(theirs["scores"], [one["score"] for one in ours])).max(),
    }
    if "mask_areas" in theirs:
        areas = np.array([coco_mask.area(one["segmentation"]) for one in ours], dtype=float)
        result["mask area error"] = (np.abs(areas - theirs["mask_areas"]) / np.maximum(theirs["mask_areas"], 1)).max()
    if "keypoints" in theirs:
        offsets = np.reshape([one["keypoints"] for one in ours], (len(ours), -1, 3)) - theirs["keypoints"]
        result["keypoints astray"] = (np.linalg.norm(offsets[..., :2], axis=2) > 1).mean()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("image", type=Path)
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=PRESETS)
    args = parser.parse_args()
    agree = True
    for preset in args.presets:
        with tempfile.TemporaryDirectory() as folder:
            theirs, ours = detect_both(preset, args.image, Path(folder))
        result = differences(theirs, ours)
        print(f"{preset}: {len(ours)} detections;", ", ".join(f"{name} {x:.2g}" for name, x in result.items()))
        agree &= all(x <= LIMITS[name] for name, x in result.items())
    sys.exit(not agree)


if __name__ == "__main__":
    main()
