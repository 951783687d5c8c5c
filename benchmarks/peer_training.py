#!/usr/bin/env python3
"""Trains torchvision's Faster R-CNN with a ResNet-18 FPN on a Pascal VOC folder, by its reference recipe."""

import argparse
import json
import random
import sys
import time
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import peer
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.backbone_utils import _resnet_fpn_extractor
from torchvision.ops import FrozenBatchNorm2d
from torchvision.transforms.functional import to_tensor

BATCH, HEIGHT, WIDTH = peer.WORKLOADS["faster_rcnn_r18_fpn"]


@dataclass(frozen=True)
class Example:
    image: Path
    names: list[str]
    boxes: list[list[float]]

    def pixels(self) -> Tensor:
        return to_tensor(Image.open(self.image).convert("RGB"))


def read_split(data: Path, split: str) -> list[Example]:
    """Boxes count from 1 and include their last pixel. Those of one point are dropped, as frcnn drops them."""
    examples = []
    for stem in (data / f"ImageSets/Main/{split}.txt").read_text().split():
        example = Example(data / f"JPEGImages/{stem}.jpg", [], [])
        for entry in ElementTree.parse(data / f"Annotations/{stem}.xml").iter("object"):
            x1, y1, x2, y2 = (float(entry.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax"))
            if (x1, y1) != (x2, y2):
                example.names.append(entry.findtext("name", ""))
                example.boxes.append([x1 - 1, y1 - 1, x2, y2])
        examples.append(example)
    return examples


def shuffled_forever(examples: list[Example], classes: list[str]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
    """Images and their targets, half of them mirrored."""
    while True:
        for example in random.sample(examples, len(examples)):
            image, boxes = example.pixels(), torch.tensor(example.boxes)
            if random.random() < 0.5:
                image = image.flip(-1)
                boxes[:, [0, 2]] = image.shape[-1] - boxes[:, [2, 0]]
            yield image, {"boxes": boxes, "labels": torch.tensor([1 + classes.index(name) for name in example.names])}


def build(body_file: Path, classes: int) -> nn.Module:
    body = torchvision.models.resnet18(norm_layer=FrozenBatchNorm2d)
    body.load_state_dict(load_file(body_file))
    model = FasterRCNN(_resnet_fpn_extractor(body, 3), classes + 1, min_size=HEIGHT, max_size=WIDTH)
    peer.tune_layouts(model, training=True)
    return model


def rate_factor(progress: float) -> float:
    """A linear warm-up, and decays after 16 and 22 of 26 epochs."""
    warm_up = 0.001 + 0.999 * min(1, progress / 0.1)
    return warm_up * 0.1 ** ((progress >= 0.615) + (progress >= 0.846))


def seconds_of(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def write_results(model: nn.Module, examples: list[Example], path: Path) -> None:
    """In COCO's format, with the ids that frcnn gives to a VOC set's images and classes."""
    results = []
    for example in examples:
        found = model([example.pixels()])[0]
        found["boxes"][:, 2:] -= found["boxes"][:, :2]
        for box, label, score in zip(*(found[key].tolist() for key in ("boxes", "labels", "scores")), strict=True):
            results.append({"image_id": example.image.stem, "category_id": label, "bbox": box, "score": score})
    path.write_text(json.dumps(results))


def train(data: Path, body_file: Path, steps: int, seed: int, results: Path) -> float:
    """Trains on `trainval`, and writes what it finds in `test`. Returns the seconds of the steps alone."""
    random.seed(seed)
    torch.manual_seed(seed)
    examples = read_split(data, "trainval")
    classes = sorted({name for example in examples for name in example.names})
    model = build(body_file, len(classes))
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.SGD(trained, 0.02 * BATCH / 16, momentum=0.9, weight_decay=1e-4, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate_factor(step / steps))
    stream = shuffled_forever(examples, classes)

    def take_step() -> None:
        images, targets = zip(*(next(stream) for _ in range(BATCH)), strict=True)
        optimizer.zero_grad()
        loss = sum(model(list(images), list(targets)).values())
        loss.backward()
        optimizer.step()
        schedule.step()
        if schedule.last_epoch % 20 == 0:
            print(f"torchvision: step {schedule.last_epoch}/{steps}, loss {loss.item():.3f}", file=sys.stderr)

    seconds = sum(seconds_of(take_step) for _ in range(steps))
    with torch.inference_mode():
        write_results(model.eval(), read_split(data, "test"), results)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("body", type=Path, help="an ImageNet ResNet-18, as safetensors")
    parser.add_argument("results", type=Path, help="for what it finds in the split `test`")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(train(args.data, args.body, args.steps, args.seed, args.results))


if __name__ == "__main__":
    main()
