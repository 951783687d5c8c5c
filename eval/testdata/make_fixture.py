#!/usr/bin/env python3
"""Rewrites boxes.txtpb, a made-up data set, and boxes_scores.txt, its scores by pycocotools.

Corners lie on a coarse grid and scores have one digit, so that IoUs tie and fall exactly on
thresholds, areas fall exactly on the ends of size ranges, and scores tie across images.
"""

import contextlib
import io
import random
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

Record = dict[str, Any]

CLASSES = ["common", "rare", "never detected", "never present"]
SIDES = [8, 16, 32, 32, 40, 64, 96, 96, 120, 160]
CAPS = [100, 20, 300]


def jittered(rng: random.Random, box: list[int]) -> list[int]:
    return [max(4, value + rng.choice([-8, -4, 0, 0, 0, 0, 4, 8])) for value in box]


def make_image(rng: random.Random, image_id: int, clutter: int) -> tuple[list[Record], list[Record]]:
    def record(category: int, box: list[int] | None = None, **fields: float) -> Record:
        side = rng.choice(SIDES)
        box = box or [8 * rng.randrange(12), 8 * rng.randrange(12), side, rng.choice([side, rng.choice(SIDES)])]
        return {"image_id": image_id, "category_id": category, "bbox": box, **fields}

    objects: list[Record] = []
    for _ in range(rng.randrange(7) + clutter // 10):
        neighbour = jittered(rng, objects[-1]["bbox"]) if objects and rng.random() < 0.4 else None
        kind = rng.random()
        one = record(rng.choice([1, 1, 1, 1, 2, 2, 3]), neighbour, iscrowd=kind < 0.1, difficult=kind > 0.9)
        one["area"] = one["bbox"][2] * one["bbox"][3] * rng.choice([1, 1, 0.5])
        objects.append(one)
    detections = [
        record(one["category_id"], jittered(rng, one["bbox"]), score=rng.randint(1, 9) / 10)
        for one in objects
        if one["category_id"] != 3
        for _ in range(rng.randrange(4))
    ]
    detections += [record(rng.choice([1, 2, 4]), score=rng.randint(1, 6) / 10) for _ in range(rng.randrange(3))]
    detections += [record(1, score=0.7) for _ in range(clutter)]
    rng.shuffle(detections)
    return objects, detections


class Evaluator(COCOeval):
    def _prepare(self) -> None:
        """pycocotools can ignore any object, but sets that flag for crowds alone."""
        super()._prepare()
        for objects in self._gts.values():
            for one in objects:
                one["ignore"] = one["ignore"] or one["difficult"]


def score(image_ids: list[int], objects: list[Record], detections: list[Record], cap: int) -> list[float]:
    """The twelve figures, then each class's AP and AP50."""
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image_id} for image_id in image_ids],
        "categories": [{"id": c + 1} for c in range(len(CLASSES))],
        "annotations": [{"id": i + 1, **one} for i, one in enumerate(objects)],
    }
    truth.createIndex()
    evaluator = Evaluator(truth, truth.loadRes([dict(one) for one in detections]), "bbox")
    evaluator.params.maxDets = [1, 10, cap]
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    precision = evaluator.eval["precision"][..., 0, -1]
    # summarize() finds its first figure only when the cap is 100.
    figures = [precision[precision > -1].mean(), *evaluator.stats[1:]]
    for c in range(len(CLASSES)):
        figures += [precision[:, :, c].mean(), precision[0, :, c].mean()]
    return [float(figure) for figure in figures]


def object_text(one: Record) -> str:
    x, y, width, height = one["bbox"]
    fields = [f"label: {one['category_id']} box {{ x1: {x} y1: {y} x2: {x + width} y2: {y + height} }}"]
    if "score" in one:
        fields.append(f"score: {one['score']}")
    elif one["area"] != width * height:
        fields.append(f"area: {one['area']}")
    fields += [f"{flag.removeprefix('is')}: true" for flag in ["iscrowd", "difficult"] if one.get(flag)]
    return f"  objects {{ {' '.join(fields)} }}"


def main() -> None:
    rng = random.Random(1)
    image_ids = rng.sample(range(1000), 40)
    lines = ["# A roidb by make_fixture.py. The objects that have a score are detections."]
    lines += [f'categories {{ name: "{name}" }}' for name in CLASSES]
    all_objects, all_detections = [], []
    for image_id in image_ids:
        objects, detections = make_image(rng, image_id, clutter=110 if image_id == image_ids[3] else 0)
        lines += ["images {", f"  id {{ number: {image_id} }}", *map(object_text, objects + detections), "}"]
        all_objects += objects
        all_detections += detections
    with contextlib.redirect_stdout(io.StringIO()):
        rows = [[cap, *score(image_ids, all_objects, all_detections, cap)] for cap in CAPS]
    folder = Path(__file__).parent
    (folder / "boxes.txtpb").write_text("\n".join(lines) + "\n")
    (folder / "boxes_scores.txt").write_text("".join(" ".join(map(repr, row)) + "\n" for row in rows))


if __name__ == "__main__":
    main()
