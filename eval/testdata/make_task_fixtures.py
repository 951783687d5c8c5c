#!/usr/bin/env python3
"""Rewrites the made-up fixtures of masks, poses and tracks, with the reference scorers' figures.

Needs pycocotools, trackeval, motmetrics and shapely. Each fixture is a roidb in which the objects
that have a score are detections, and whose first line lists the expected figures. `--scale` makes
larger ones, which the test reads from the folder in FRCNN_FIXTURES.
"""

import argparse
import contextlib
import copy
import io
import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import motmetrics
import numpy as np
import shapely
from pycocotools import mask as mask_api
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from trackeval.metrics import CLEAR, Identity

Record = dict[str, Any]


def text(record: Record) -> str:
    """`record` as protobuf text."""
    fields = []
    for key, value in record.items():
        if isinstance(value, dict):
            fields.append(f"{key} {{ {text(value)} }}")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            fields += [f"{key} {{ {text(one)} }}" for one in value]
        else:
            fields.append(f"{key}: {value!r}".replace(", ", ","))
    return " ".join(fields)


def write(path: Path, figures: list[float], categories: list[Record], images: list[Record]) -> None:
    lines = ["# " + " ".join(repr(float(figure)) for figure in figures), text({"categories": categories})]
    path.write_text("\n".join(lines + [text({"images": image}) for image in images]) + "\n")


def corners(box: list[float]) -> Record:
    return {"x1": box[0], "y1": box[1], "x2": box[0] + box[2], "y2": box[1] + box[3]}


def runs_of(rings: list[list[float]], height: int, width: int) -> Record:
    pixels = mask_api.decode(mask_api.merge(mask_api.frPyObjects(rings, height, width))).flatten("F")
    changes = np.flatnonzero(np.diff(pixels, prepend=0))
    return {"height": height, "width": width, "counts": np.diff([0, *changes, pixels.size]).tolist()}


def make_rasters(rng: random.Random, count: int) -> list[Record]:
    """Rings that cross themselves and the edges, repeat points and fall on rounding ties. Then their runs."""
    images = []
    for _ in range(count):
        height, width = rng.randint(1, 24), rng.randint(1, 24)
        digits, margin = rng.choice([0, 1, 1, 2]), rng.choice([0, 2, 30, 2000])
        rings = []
        for _ in range(rng.choice([1, 1, 2, 3])):
            ring: list[float] = []
            for _ in range(rng.randint(3, 6)):
                reach = rng.choice([0, margin])
                point = [round(rng.uniform(-reach, side + reach), digits) for side in (width, height)]
                ring += point * rng.choice([1, 1, 1, 2])
            rings.append(ring)
        masks = [{"polygons": [{"points": ring} for ring in rings]}, {"runs": runs_of(rings, height, width)}]
        images.append({"height": height, "width": width, "objects": [{"mask": mask} for mask in masks]})
    return images


def coco_figures(task: str, images: list[Record], sigmas: list[float] | None = None) -> list[float]:
    truths, results = [], []
    for index, image in enumerate(images):
        for one in copy.deepcopy(image["objects"]):
            x1, y1, x2, y2 = one["box"].values()
            one.update(image_id=index, category_id=one["label"], bbox=[x1, y1, x2 - x1, y2 - y1])
            one.update(iscrowd=one.get("crowd", False), num_keypoints=sum(map(bool, one.get("keypoints", [])[2::3])))
            if runs := one.get("mask", {}).get("runs"):
                one["segmentation"] = {"size": [runs["height"], runs["width"]], "counts": runs["counts"]}
            elif "mask" in one:
                one["segmentation"] = [ring["points"] for ring in one["mask"]["polygons"]]
            if "score" in one:
                results.append(one)
            else:
                truths.append({"id": len(truths) + 1, **one})
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": i, "height": one["height"], "width": one["width"]} for i, one in enumerate(images)],
        "categories": [{"id": 1}, {"id": 2}],
        "annotations": truths,
    }
    truth.createIndex()
    evaluator = COCOeval(truth, truth.loadRes(results), task)
    if sigmas:
        evaluator.params.kpt_oks_sigmas = np.array(sigmas)
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return list(evaluator.stats)


def make_masks(rng: random.Random, count: int) -> list[Record]:
    height, width = 130, 24

    def blob(box: list[int], as_runs: bool) -> Record:
        x, y, w, h = box
        points = [(x, y + h / 3), (x + w / 2, y), (x + w, y + h / 3), (x + w, y + h), (x, y + h)]
        ring = [round(value + rng.uniform(-1, 1), 1) for point in points for value in point]
        mask = {"runs": runs_of([ring], height, width)} if as_runs else {"polygons": [{"points": ring}]}
        return {"box": corners(list(box)), "mask": mask}

    images = []
    for _ in range(count):
        objects = []
        for _ in range(rng.randint(1, 4)):
            box = [rng.randint(-2, 12), rng.randint(-5, 40), rng.randint(6, 14), rng.randint(10, 110)]
            label, crowd = rng.choice([1, 1, 2]), rng.random() < 0.15
            objects.append({"label": label, "crowd": crowd, "area": rng.choice([500, 4000, 12000]), **blob(box, crowd)})
            for _ in range(rng.randint(0, 3)):
                moved = [value + rng.choice([0, 0, 1, -1, 3]) for value in box]
                objects.append({"label": label, "score": rng.randint(1, 99) / 100, **blob(moved, rng.random() < 0.5)})
        images.append({"height": height, "width": width, "objects": objects})
    return images


def shaken(rng: random.Random, keypoints: list[int], noise: float) -> list[int]:
    return [1 if i % 3 == 2 else value + round(rng.gauss(0, noise)) for i, value in enumerate(keypoints)]


def any_pose(rng: random.Random, box: list[int], joints: int) -> list[int]:
    return [v for _ in range(joints) for v in (box[0] + rng.randint(1, box[2]), box[1] + rng.randint(1, box[3]), 2)]


def hidden(rng: random.Random, keypoints: Sequence[float], share: float) -> list[float]:
    triples = [[0, 0, 0] if rng.random() < share else keypoints[i : i + 3] for i in range(0, len(keypoints), 3)]
    return [value for triple in triples for value in triple]


def make_poses(rng: random.Random, count: int, joints: int) -> list[Record]:
    images = []
    for _ in range(count):
        objects: list[Record] = []
        for _ in range(rng.randint(1, 4)):
            box = [rng.randint(0, 200), rng.randint(0, 200), rng.randint(30, 160), rng.randint(40, 200)]
            common = {"label": rng.choice([1, 1, 2]), "box": corners(list(box))}
            pose = any_pose(rng, box, joints)
            labels = hidden(rng, pose, rng.choice([0, 0.3, 0.3, 0.8, 1]))
            objects.append({**common, "area": box[2] * box[3] // 2, "crowd": rng.random() < 0.1, "keypoints": labels})
            for _ in range(rng.randint(0, 2)):
                found = shaken(rng, pose, rng.choice([1, 3, 5, 8]))
                objects.append({**common, "score": rng.randint(1, 99) / 100, "keypoints": found})
        images.append({"height": 400, "width": 400, "objects": objects})
    return images


def make_tracks(rng: random.Random, videos: int, joints: int) -> list[Record]:
    """Objects jostle in little room, and their trackers miss them, double them and trade them.

    Sizes differ, since the scorers may break a tie between equally good matches differently.
    """
    images = []
    for video in range(videos):
        boxes = [[rng.randint(0, 30), rng.randint(0, 12), 40 + i, 60 + i] for i in range(4)]
        skeleton = any_pose(rng, [0, 0, 40, 60], joints)
        ids, found_share = [1, 2, 3, 4], [0.95, 0.9, 0.6, 0.1]
        for frame in range(16):
            if rng.random() < 0.15:
                rng.shuffle(ids)
            objects: list[Record] = []
            for track, box in enumerate(boxes):
                box[0] += rng.randint(-4, 4)
                pose = [value + [*box[:2], 0][i % 3] for i, value in enumerate(skeleton)]
                common = {"label": 1, "box": corners(list(box)), "head_box": corners([0, 0, 15 + track, 20])}
                if rng.random() < 0.9:
                    objects.append({**common, "track": track, "keypoints": hidden(rng, pose, 0.15)})
                for name, share in [(ids[track], found_share[track]), (10 + track, 0.1)]:
                    if rng.random() < share and frame != 7:
                        joints_found = [value + name / 64 * (i % 3 < 2) for i, value in enumerate(shaken(rng, pose, 4))]
                        moved = corners([round(value + rng.gauss(0, 4), 2) for value in box])
                        found = {"label": 1, "box": {key: round(value, 2) for key, value in moved.items()}}
                        found |= {"track": name, "score": 1, "keypoints": hidden(rng, joints_found, 0.1)}
                        objects.append(found | {"keypoint_scores": [rng.randrange(10**7) for _ in range(joints)]})
            images.append({"sequence": f"video {video:04}", "frame": frame, "objects": objects})
    return images


def by_video(images: list[Record]) -> list[list[tuple[list[Record], list[Record]]]]:
    """Each frame's true objects and detections."""
    videos: dict[str, list[tuple[list[Record], list[Record]]]] = {}
    for image in images:
        sides = [[one for one in image["objects"] if ("score" in one) == found] for found in (False, True)]
        videos.setdefault(image["sequence"], []).append((sides[0], sides[1]))
    return list(videos.values())


def mot_figures(images: list[Record]) -> list[float]:
    def iou(a: Record, b: Record) -> float:
        one, other = shapely.box(*a["box"].values()), shapely.box(*b["box"].values())
        return float(one.intersection(other).area / one.union(other).area)

    inputs = []
    for frames in by_video(images):
        data: Record = {"num_timesteps": len(frames)}
        for side, name in enumerate(["gt", "tracker"]):
            ids = sorted({one["track"] for frame in frames for one in frame[side]})
            data[f"{name}_ids"] = [np.array([ids.index(one["track"]) for one in frame[side]], int) for frame in frames]
            data |= {f"num_{name}_ids": len(ids), f"num_{name}_dets": sum(len(frame[side]) for frame in frames)}
        data["similarity_scores"] = [
            np.array([[iou(a, b) for b in found] for a in wanted]).reshape(len(wanted), len(found))
            for wanted, found in frames
        ]
        inputs.append(data)
    figures: Record = {}
    for metric in CLEAR(), Identity():
        figures |= metric.combine_sequences({i: metric.eval_sequence(data) for i, data in enumerate(inputs)})
    names = ["MOTA", "MOTP", "IDF1", "IDP", "IDR", "CLR_FP", "CLR_FN", "IDSW", "Frag", "MT", "PT", "ML"]
    return [figures[name] for name in names]


def pose_track_figures(images: list[Record], joints: int) -> list[float]:
    """Each joint's AP, by PoseTrack's rule for pairing poses, and its MOTA, by py-motmetrics."""

    def points(objects: list[Record]) -> Any:  # noqa: ANN401
        array = np.array([one["keypoints"] for one in objects], float).reshape(len(objects), joints, 3)
        return np.where(array.any(axis=2, keepdims=True), array[..., :2], np.nan)

    ranked: list[list[tuple[int, bool]]] = [[] for _ in range(joints)]
    errors, totals = np.zeros(joints), np.zeros(joints)
    for frames in by_video(images):
        accumulators = [motmetrics.MOTAccumulator(auto_id=True) for _ in range(joints)]
        for wanted, found in frames:
            theirs, ours = points(wanted), points(found)
            has_true, has_found = ~np.isnan(theirs[..., 0]), ~np.isnan(ours[..., 0])
            heads = np.array([0.6 * math.hypot(one["head_box"]["x2"], one["head_box"]["y2"]) for one in wanted])
            distances = np.linalg.norm(theirs[:, None] - ours[None], axis=3) / heads[:, None, None]
            hit = distances <= 0.5
            shares = hit.sum(axis=2) / np.maximum(has_true.sum(axis=1), 1)[:, None]
            partner = {}
            if shares.size:
                shares *= np.arange(len(wanted))[:, None] == shares.argmax(axis=0)
                partner = {int(row.argmax()): t for t, row in enumerate(shares) if row.max() > 0}
            for k, accumulator in enumerate(accumulators):
                rows, columns = np.flatnonzero(has_true[:, k]), np.flatnonzero(has_found[:, k])
                ranked[k] += [(found[d]["keypoint_scores"][k], d in partner and hit[partner[d], d, k]) for d in columns]
                costs = np.where(hit, distances, np.nan)[np.ix_(rows, columns, [k])][..., 0]
                accumulator.update([wanted[t]["track"] for t in rows], [found[d]["track"] for d in columns], costs)
        for k, accumulator in enumerate(accumulators):
            kinds = accumulator.mot_events["Type"]
            errors[k] += kinds.isin(["MISS", "FP", "SWITCH"]).sum()
            totals[k] += kinds.isin(["MISS", "MATCH", "SWITCH"]).sum()
    figures = []
    for k in range(joints):
        hits = np.array([is_hit for _, is_hit in sorted(ranked[k], reverse=True)])
        precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
        figures += [precision[hits].sum() / totals[k], 1 - errors[k] / totals[k]]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    args = parser.parse_args()
    rng = random.Random(1)
    classes: list[Record] = [{"name": "one"}, {"name": "two"}]
    write(args.out / "rasters.txtpb", [], classes, make_rasters(rng, 80 * args.scale))
    with contextlib.redirect_stdout(io.StringIO()):
        masks = make_masks(rng, 12 * args.scale)
        write(args.out / "masks.txtpb", coco_figures("segm", masks), classes, masks)
        people = make_poses(rng, 10 * args.scale, 17)
        write(args.out / "people.txtpb", coco_figures("keypoints", people), classes, people)
        animals = make_poses(rng, 10 * args.scale, 4)
        write(args.out / "animals.txtpb", coco_figures("keypoints", animals, [0.05] * 4), classes, animals)
        tracks = make_tracks(rng, 2 * args.scale, 3)
        write(args.out / "tracks.txtpb", mot_figures(tracks) + pose_track_figures(tracks, 3), classes, tracks)


if __name__ == "__main__":
    main()
