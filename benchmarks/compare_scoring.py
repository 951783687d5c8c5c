#!/usr/bin/env python3
"""Scores made-up boxes, masks or poses with pycocotools and with our scorer, and compares them.

Run it with a Python that has pycocotools, after `./bazelw build //eval:time_coco`. Neither
side's time includes reading the files.
"""

import argparse
import contextlib
import io
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BIN, note, require_built
from pycocotools import mask as mask_api
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from ratios import Ratio, print_ratios

OUR_SCORER = BIN / "eval/time_coco"
BOX_FIGURES = ["AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl"]
POSE_FIGURES = ["AP", "AP50", "AP75", "APm", "APl", "AR", "AR50", "AR75", "ARm", "ARl"]
FIGURES = {"bbox": BOX_FIGURES, "segm": BOX_FIGURES, "keypoints": POSE_FIGURES}
DETECTIONS_PER_IMAGE = {"bbox": 100, "segm": 100, "keypoints": 20}
HEIGHT, WIDTH = 480, 640


def shape_in(box: list[float], task: str, is_result: bool) -> dict[str, object]:
    """What `task` needs besides the box: 17 points on the ellipse inside it, as a mask or a pose."""
    if task == "bbox":
        return {}
    x, y, width, height = box
    angles = [2 * math.pi * k / 17 for k in range(17)]
    points = [(x + width * (1 + math.cos(angle)) / 2, y + height * (1 + math.sin(angle)) / 2) for angle in angles]
    if task == "keypoints":
        return {"keypoints": [round(4 * value) / 4 for point in points for value in (*point, 2)], "num_keypoints": 17}
    rings = [[round(value, 2) for point in points for value in point]]
    if not is_result:
        return {"segmentation": rings}
    runs = mask_api.frPyObjects(rings, HEIGHT, WIDTH)[0]
    return {"segmentation": {"size": runs["size"], "counts": runs["counts"].decode()}}


def write_case(truth_path: Path, results_path: Path, task: str, images: int, classes: int) -> None:
    """As in COCO, an image has about 7 objects, and 1 in 100 is a crowd."""
    rng = random.Random(0)

    def any_object() -> tuple[int, list[float]]:
        side = 8 * 2 ** rng.uniform(0, 5)
        return rng.randint(1, classes), [rng.uniform(0, 380), rng.uniform(0, 220), side, side * rng.uniform(0.4, 1)]

    annotations: list[dict[str, object]] = []
    results: list[dict[str, object]] = []
    for image in range(images):
        objects = [any_object() for _ in range(rng.randint(1, 13))]
        for category, box in objects:
            fields = {"id": len(annotations) + 1, "area": box[2] * box[3], "iscrowd": int(rng.random() < 0.01)}
            annotations.append({"image_id": image, "category_id": category, "bbox": box, **fields})
            annotations[-1] |= shape_in(box, task, is_result=False)
        for _ in range(DETECTIONS_PER_IMAGE[task]):
            category, box = rng.choice(objects) if rng.random() < 0.5 else any_object()
            error = rng.random()
            box = [value + 0.35 * error * rng.uniform(-1, 1) * box[2] for value in box]
            score = round(rng.random() * (1 - error), 3)
            results.append({"image_id": image, "category_id": category, "bbox": box, "score": score})
            results[-1] |= shape_in(box, task, is_result=True)
    truth = {
        "info": {},
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": WIDTH, "height": HEIGHT} for i in range(images)],
        "categories": [{"id": category, "name": f"class {category}"} for category in range(1, classes + 1)],
        "annotations": annotations,
    }
    truth_path.write_text(json.dumps(truth))
    results_path.write_text(json.dumps(results))


def score_with_peer(truth_path: Path, results_path: Path, task: str) -> tuple[float, list[float]]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(truth_path))
        evaluator = COCOeval(truth, truth.loadRes(str(results_path)), task)
        start = time.perf_counter()
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
        return time.perf_counter() - start, list(evaluator.stats)


def score_with_ours(truth_path: Path, results_path: Path, task: str) -> tuple[float, list[float]]:
    seconds, scores = subprocess.check_output([OUR_SCORER, truth_path, results_path, task], text=True).split("\n", 1)
    return float(seconds), [json.loads(scores)[task][name] for name in FIGURES[task]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", choices=FIGURES, default="bbox")
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--classes", type=int, help="default: 80, or 1 for keypoints")
    parser.add_argument("--json", action="store_true", help="in place of a table")
    args = parser.parse_args()
    require_built("//eval:time_coco")
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "truth.json"), Path(folder, "results.json")
        write_case(*paths, args.task, args.images, args.classes or (1 if args.task == "keypoints" else 80))
        our_seconds, our_figures = score_with_ours(*paths, args.task)
        peer_seconds, peer_figures = score_with_peer(*paths, args.task)
    difference = max(abs(ours - peer) for ours, peer in zip(our_figures, peer_figures, strict=True))
    work = f"Scoring {args.task}, {args.images:,} images"
    print_ratios(
        [Ratio(work, "pycocotools", peer_seconds, our_seconds, 50 if args.task == "bbox" else None)], args.json
    )
    note(f"AP {our_figures[0]:.6f}; the figures differ by at most {difference:.1e}")
    if difference > 1e-9:
        sys.exit("The scorers disagree.")


if __name__ == "__main__":
    main()
