"""Pictures and labels for timing. The labels are random, and have nothing to do with the pictures."""

import json
import math
import random
from pathlib import Path
from typing import Any

from PIL import Image


def write_pictures(folder: Path, sizes: list[tuple[int, int]]) -> list[Path]:
    """JPEGs of soft blobs under fine noise, which compress about as photographs do."""
    folder.mkdir()
    draw = random.Random(0)
    paths = []
    for number, (width, height) in enumerate(sizes):
        blobs = Image.frombytes("RGB", (24, 18), draw.randbytes(3 * 24 * 18)).resize((width, height))
        noise = Image.frombytes("L", (width, height), draw.randbytes(width * height)).convert("RGB")
        paths.append(folder / f"{number}.jpg")
        Image.blend(blobs, noise, 0.06).save(paths[-1], quality=90)
    return paths


def random_object(width: int, height: int, sides: tuple[int, int], draw: random.Random) -> dict[str, Any]:
    """With an ellipse for a mask, and 17 keypoints."""
    w, h = (draw.uniform(*sides) * min(width, height) / 600 for _ in range(2))
    x, y = draw.uniform(0, width - w), draw.uniform(0, height - h)
    ring = [(x + w * (1 + math.cos(i / 5)) / 2, y + h * (1 + math.sin(i / 5)) / 2) for i in range(31)]
    return {
        "bbox": [x, y, w, h],
        "segmentation": [[value for point in ring for value in point]],
        "keypoints": [value for _ in range(17) for value in (x + w * draw.random(), y + h * draw.random(), 2)],
    }


def write_labels(
    path: Path, images: list[Path], objects: int, classes: int = 3, sides: tuple[int, int] = (30, 280)
) -> Path:
    """As COCO's. Objects have `sides` in an image whose short side is 600; the default is peer.py's."""
    draw = random.Random(0)
    names = [str(k) for k in range(17)]
    coco: dict[str, list[dict[str, Any]]] = {"images": [], "annotations": []}
    coco["categories"] = [{"id": label, "name": str(label), "keypoints": names} for label in range(1, classes + 1)]
    for number, image in enumerate(images):
        width, height = Image.open(image).size
        if not path.with_name(image.name).exists():
            path.with_name(image.name).symlink_to(image.resolve())
        coco["images"].append({"id": number, "file_name": image.name, "width": width, "height": height})
        coco["annotations"] += [
            {"id": i, "image_id": number, "category_id": 1 + i % classes} | random_object(width, height, sides, draw)
            for i in range(number * objects, (number + 1) * objects)
        ]
    path.write_text(json.dumps(coco))
    return path
