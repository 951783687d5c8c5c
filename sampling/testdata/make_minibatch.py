#!/usr/bin/env python3
"""Rewrites minibatch.safetensors: two made-up images, and their classic blobs by NumPy and OpenCV.

The second image is mirrored, and is too long to reach the short side. All boxes are inclusive.
Nothing is subsampled: an image's regions are its foreground and then its background, each in the
order of its proposals and then its objects.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

SHORT_SIDE = 32
MAX_LONG_SIDE = 60
BGR_MEANS = np.array([102.9801, 115.9465, 122.7717], np.float32)
CLASSES = 3


@dataclass
class Entry:
    rgb: np.ndarray
    objects: np.ndarray
    labels: np.ndarray
    proposals: np.ndarray

    def mirrored(self) -> "Entry":
        last = self.rgb.shape[1] - 1

        def mirror(boxes: np.ndarray) -> np.ndarray:
            return np.stack([last - boxes[:, 2], boxes[:, 1], last - boxes[:, 0], boxes[:, 3]], axis=1)

        return Entry(self.rgb[:, ::-1], mirror(self.objects), self.labels, mirror(self.proposals))

    def scale(self) -> float:
        short, long = sorted(self.rgb.shape[:2])
        return MAX_LONG_SIDE / long if round(SHORT_SIDE / short * long) > MAX_LONG_SIDE else SHORT_SIDE / short

    def resized(self) -> np.ndarray:
        centred = self.rgb[:, :, ::-1].astype(np.float32) - BGR_MEANS
        return cv2.resize(centred, None, fx=self.scale(), fy=self.scale(), interpolation=cv2.INTER_LINEAR)

    def regions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each candidate's box, best IoU, and the label of and deltas to that best object."""
        boxes = np.concatenate([self.proposals, self.objects])
        low = np.maximum(boxes[:, None, :2], self.objects[:, :2])
        high = np.minimum(boxes[:, None, 2:], self.objects[:, 2:])
        shared = np.clip(high - low + 1, 0, None).prod(axis=2)
        ious = shared / (sides(boxes).prod(axis=1)[:, None] + sides(self.objects).prod(axis=1) - shared)
        goals = self.objects[ious.argmax(axis=1)]
        shifts = (goals[:, :2] + sides(goals) / 2 - boxes[:, :2] - sides(boxes) / 2) / sides(boxes)
        deltas = np.concatenate([shifts, np.log(sides(goals) / sides(boxes))], axis=1)
        return boxes, ious.max(axis=1), self.labels[ious.argmax(axis=1)], deltas


def sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2:] - boxes[:, :2] + 1


def make_entry(rng: np.random.Generator, width: int, height: int, rows: list[list[int]]) -> Entry:
    objects = np.array(rows, np.float64)[:, :4]
    near = np.repeat(objects, 6, axis=0) + rng.integers(-2, 3, (6 * len(rows), 4))
    further = np.repeat(objects, 4, axis=0) + np.tile(rng.integers(-7, 8, (4 * len(rows), 2)), 2)
    proposals = np.concatenate([near, further, [[0, 0, 1, 1]], objects[:1]]).clip(0, [width - 1, height - 1] * 2)
    return Entry(rng.integers(0, 256, (height, width, 3), np.uint8), objects, np.array(rows)[:, 4], proposals)


def statistics(entries: list[Entry]) -> tuple[np.ndarray, np.ndarray]:
    _, ious, labels, deltas = map(np.concatenate, zip(*(entry.regions() for entry in entries), strict=True))
    groups = [deltas[(ious >= 0.5) & (labels == label)] for label in range(1, CLASSES)]
    means = np.array([np.zeros(4), *(group.mean(axis=0) for group in groups)])
    return means, np.array([np.ones(4), *(group.std(axis=0) for group in groups)])


def roi_blobs(batch: list[Entry], means: np.ndarray, deviations: np.ndarray, highest_iou: float) -> list[np.ndarray]:
    """rois, labels, bbox_targets and the weights, with foreground IoUs below `highest_iou`."""
    rows = []
    for index, entry in enumerate(batch):
        boxes, ious, labels, deltas = entry.regions()
        foreground = np.flatnonzero((ious >= 0.5) & (ious < highest_iou))
        for i in [*foreground, *np.flatnonzero((ious >= 0.1) & (ious < 0.5))]:
            label = labels[i] if i in foreground else 0
            targets, weights = np.zeros((2, CLASSES, 4))
            if label > 0:
                targets[label] = (deltas[i] - means[label]) / deviations[label]
                weights[label] = 1
            rows.append(([index, *boxes[i] * entry.scale()], label, targets.ravel(), weights.ravel()))
    return [np.array(column) for column in zip(*rows, strict=True)]


def main() -> None:
    rng = np.random.default_rng(0)
    entries = [
        make_entry(rng, 37, 23, [[2, 3, 17, 19, 1], [20, 1, 36, 14, 2]]),
        make_entry(rng, 21, 50, [[0, 2, 13, 20, 2], [5, 24, 20, 49, 1], [8, 10, 19, 30, 2]]),
    ]
    batch = [entries[0], entries[1].mirrored()]
    images = [entry.resized() for entry in batch]
    data = np.zeros((2, *np.max([image.shape for image in images], axis=0)))
    gt_boxes = np.zeros((2, max(len(entry.objects) for entry in batch), 5))
    for n, (entry, image) in enumerate(zip(batch, images, strict=True)):
        data[n, : image.shape[0], : image.shape[1]] = image
        gt_boxes[n, : len(entry.objects)] = np.column_stack([entry.objects * entry.scale(), entry.labels])
    means, deviations = statistics([*entries, *(entry.mirrored() for entry in entries)])
    tensors = {
        "data": data.transpose(0, 3, 1, 2),
        "im_info": np.array([[*image.shape[:2], entry.scale()] for entry, image in zip(batch, images, strict=True)]),
        "gt_boxes": gt_boxes,
        "means": means,
        "deviations": deviations,
    }
    for prefix, highest_iou in [("", np.inf), ("no_objects.", 1)]:
        blobs = roi_blobs(batch, means, deviations, highest_iou)
        for name, blob in zip(["rois", "labels", "bbox_targets", "weights"], blobs, strict=True):
            tensors[prefix + name] = blob
    for n, entry in enumerate(entries):
        tensors |= {f"{n}.{name}": value for name, value in vars(entry).items()}
    narrow = {"f": np.float32, "i": np.int32, "u": np.uint8}
    tensors = {name: np.ascontiguousarray(value, narrow[value.dtype.kind]) for name, value in tensors.items()}
    save_file(tensors, Path(__file__).with_name("minibatch.safetensors"))


if __name__ == "__main__":
    main()
