#!/usr/bin/env python3
"""Records one training step and one inference of torchvision, for parity_test.

    make_parity_fixture.py                      rewrites the small fixtures beside this file
    make_parity_fixture.py --depth=50 --size=600 --body=RESNET.safetensors --out=FILE A.jpg B.jpg

The second form is a full-size model, for `FRCNN_PARITY_FILE=FILE parity_test`.
Needs torch, torchvision, pillow and safetensors.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchvision.io import ImageReadMode, decode_image
from torchvision.models import detection, resnet
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.keypoint_rcnn import KeypointRCNNHeads, KeypointRCNNPredictor
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import FrozenBatchNorm2d, MultiScaleRoIAlign

CLASSES = 4
KEYPOINTS = 5
ANCHOR_PURPOSE, ROI_PURPOSE = 6, 7  # As in base/random.h.


@dataclass(frozen=True)
class Architecture:
    depth: int
    size: int
    width: int = 64
    channels: int = 256
    hidden: int = 1024
    frozen_stages: int = 2
    proposals: int = 1000
    samples: int = 512
    head_channels: int = 0  # Of the mask and keypoint heads; 0 leaves them out.

    def config(self) -> str:
        """What overrides our preset of this depth."""
        skeletons = f"skeletons {{ names: {[str(k) for k in range(KEYPOINTS)]} }} " * (CLASSES - 1)
        heads = f"""
            mask_head {{ channels: {self.head_channels} }}
            keypoint_head {{ channels: {self.head_channels} {skeletons} }}"""
        return f"""{heads if self.head_channels else ""}
            classes: ["a", "b", "c"]
            preprocess {{ short_side: {self.size} }}
            resnet {{ width: {self.width} frozen_stages: {self.frozen_stages} }}
            fpn {{ channels: {self.channels} }}
            rpn {{ proposals {{ train_post_nms: {2 * self.proposals} test_post_nms: {self.proposals} }} }}
            roi_sampling {{ samples: {self.samples} }}
            box_head {{ mlp {{ width: {self.hidden} }} }}"""


def bits(key: int, index: int) -> int:
    """RandomKey::Bits."""
    z = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


@dataclass
class KeyedSampler:
    """torchvision's balanced sampler, drawing what ours does when image n has the key n."""

    purpose: int
    samples: int
    positive_fraction: float

    def draw(self, image: int, eligible: Tensor, count: int) -> Tensor:
        key = bits(image, self.purpose)
        chosen = torch.zeros_like(eligible)
        chosen[sorted(eligible.nonzero()[:, 0].tolist(), key=lambda i: bits(key, i))[:count]] = True
        return chosen

    def __call__(self, labels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        quota = int(self.samples * self.positive_fraction)
        positives = [self.draw(n, x >= 1, quota) for n, x in enumerate(labels)]
        negatives = [self.draw(n, x == 0, self.samples - int(positives[n].sum())) for n, x in enumerate(labels)]
        return positives, negatives


def build_body(architecture: Architecture, weights: Path | None) -> nn.Module:
    body = getattr(resnet, f"resnet{architecture.depth}")(norm_layer=FrozenBatchNorm2d)
    if weights:
        body.load_state_dict(load_file(weights))
    else:
        width = body.inplanes = architecture.width
        body.conv1, body.bn1 = nn.Conv2d(3, width, 7, 2, 3, bias=False), FrozenBatchNorm2d(width)
        for i in range(4):
            old = getattr(body, f"layer{i + 1}")
            setattr(body, f"layer{i + 1}", body._make_layer(type(old[0]), width << i, len(old), 2 if i else 1))
        for norm in body.modules():
            if isinstance(norm, FrozenBatchNorm2d):
                norm.weight.uniform_(0.8, 1.6)
                norm.running_var.uniform_(0.7, 1.3)
                norm.bias.normal_(0.1, 0.1)
                norm.running_mean.normal_(0, 0.1)
    for stage in [body.conv1, body.layer1, body.layer2, body.layer3, body.layer4][: architecture.frozen_stages]:
        stage.requires_grad_(False)
    return body  # type: ignore[no-any-return]


def build(architecture: Architecture, weights: Path | None) -> nn.Module:
    expansion = 4 if architecture.depth >= 50 else 1
    stages = [expansion * architecture.width << i for i in range(4)]
    layers = {f"layer{i + 1}": str(i) for i in range(4)}
    model = detection.FasterRCNN(
        BackboneWithFPN(build_body(architecture, weights), layers, stages, architecture.channels),
        min_size=architecture.size,
        rpn_post_nms_top_n_train=2 * architecture.proposals,
        rpn_post_nms_top_n_test=architecture.proposals,
        box_head=TwoMLPHead(49 * architecture.channels, architecture.hidden),
        box_predictor=FastRCNNPredictor(architecture.hidden, CLASSES),
    )
    if channels := architecture.head_channels:
        heads = model.roi_heads
        heads.mask_roi_pool = heads.keypoint_roi_pool = MultiScaleRoIAlign(list(layers.values()), 14, 2)
        heads.mask_head = MaskRCNNHeads(architecture.channels, [channels] * 4, 1)
        heads.mask_predictor = MaskRCNNPredictor(channels, channels, CLASSES)
        heads.keypoint_head = KeypointRCNNHeads(architecture.channels, [channels] * 8)
        heads.keypoint_predictor = KeypointRCNNPredictor(channels, KEYPOINTS)
    model.rpn.fg_bg_sampler = KeyedSampler(ANCHOR_PURPOSE, 256, 0.5)
    model.roi_heads.fg_bg_sampler = KeyedSampler(ROI_PURPOSE, architecture.samples, 0.25)
    with torch.no_grad():
        # Untrained scores are nearly tied; spread them so that rounding cannot reorder them.
        model.rpn.head.cls_logits.weight *= 10 * 256 / architecture.channels
    return model


def padded(rows: list[Tensor], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Each image's rows at one capacity, and their counts."""
    counts = torch.tensor([len(x) for x in rows], dtype=torch.int32)
    return nn.utils.rnn.pad_sequence(rows, batch_first=True).to(dtype), counts


def random_target(image: Tensor, count: int) -> dict[str, Tensor]:
    extent = torch.tensor([image.shape[2], image.shape[1]])
    sizes = (0.1 + 0.85 * torch.rand(count, 2)) * extent
    corners = torch.rand(count, 2) * (extent - sizes)
    return {"boxes": torch.cat([corners, corners + sizes], 1), "labels": torch.randint(1, CLASSES, (count,))}


def add_outlines(image: Tensor, target: dict[str, Tensor]) -> None:
    """A ragged ellipse in each box, and keypoints of which some are unlabelled or outside it."""
    corners, sizes = target["boxes"][:, :2], target["boxes"][:, 2:] - target["boxes"][:, :2]
    grid = torch.stack(torch.meshgrid(torch.arange(image.shape[2]), torch.arange(image.shape[1]), indexing="xy"), 2)
    radii = ((grid - corners[:, None, None]) / sizes[:, None, None] - 0.5).norm(dim=3)
    target["masks"] = (radii + 0.05 * torch.randn_like(radii) < 0.5).to(torch.uint8)
    points = corners[:, None] + torch.rand(len(sizes), KEYPOINTS, 2) * sizes[:, None]
    target["keypoints"] = torch.cat([points, torch.randint(3, (len(sizes), KEYPOINTS, 1))], 2)


def record(model: nn.Module, pixels: list[Tensor], objects: list[int]) -> dict[str, Tensor]:
    images = [image / 255 for image in pixels]
    targets = [random_target(image, count) for image, count in zip(images, objects, strict=True)]
    out = {f"pixels.{n}": image.permute(1, 2, 0) for n, image in enumerate(pixels)}
    for n, target in enumerate(targets if model.roi_heads.has_mask() else []):
        add_outlines(images[n], target)
        out |= {f"{name}.{n}": target[name].clone() for name in ("masks", "keypoints")}

    def keep_regions(_: nn.Module, arguments: tuple[object, list[Tensor], object, list[dict[str, Tensor]]]) -> None:
        _, proposals, _, resized = arguments  # type: ignore[assignment]
        name = "train_proposals" if resized else "test_proposals"
        out[name], out[f"{name}.counts"] = padded(proposals, torch.float32)
        if resized:
            out["objects"], out["objects.counts"] = padded([t["boxes"] for t in resized], torch.float32)
            out["objects.labels"] = padded([t["labels"] for t in resized], torch.int32)[0]

    model.roi_heads.register_forward_pre_hook(keep_regions)
    losses = model.train()(images, targets)
    sum(losses.values()).backward()
    names = {
        "loss_objectness": "rpn_objectness",
        "loss_rpn_box_reg": "rpn_box",
        "loss_classifier": "box_class",
        "loss_box_reg": "box_regression",
        "loss_mask": "mask",
        "loss_keypoint": "keypoints",
    }
    out |= {f"loss.{names[name]}": loss.detach() for name, loss in losses.items()}
    out |= {f"gradient.{name}": p.grad for name, p in model.named_parameters() if p.grad is not None}
    with torch.no_grad():
        for n, found in enumerate(model.eval()(images)):
            out[f"detections.{n}"] = torch.cat([found["boxes"], found["scores"][:, None], found["labels"][:, None]], 1)
            if "masks" in found:
                out[f"found_masks.{n}"] = (found["masks"][:10, 0] > 0.5).to(torch.uint8)
                out[f"found_keypoints.{n}"] = found["keypoints"][:10]
    return out


def layout_error(model: nn.Module, pixels: list[Tensor], objects: list[int], recorded: dict[str, Tensor]) -> float:
    """The worst gradient error of torchvision against itself, in its other memory layout."""
    boxes, counts = recorded["train_proposals"], recorded["train_proposals.counts"]
    proposals = [rows[:count] for rows, count in zip(boxes, counts, strict=True)]
    model.roi_heads.register_forward_pre_hook(lambda _, arguments: (arguments[0], proposals, *arguments[2:]))
    model.zero_grad()
    again = record(model.to(memory_format=torch.channels_last), pixels, objects)
    return max(float((again[k] - v).norm() / v.norm()) for k, v in recorded.items() if k.startswith("gradient."))


def write(architecture: Architecture, body: Path | None, pixels: list[Tensor], objects: list[int], path: Path) -> None:
    model = build(architecture, body)
    weights = model.state_dict()
    if not body:
        weights = {name: tensor.half() for name, tensor in weights.items()}  # Halves the file.
        model.load_state_dict(weights)
    with torch.random.fork_rng(enabled=body is not None):
        recorded = record(model, pixels, objects)
    tensors = {name: tensor.contiguous() for name, tensor in (weights | recorded).items()}
    save_file(tensors, path, {"preset": f"faster_rcnn_r{architecture.depth}_fpn", "config": architecture.config()})
    if body:
        print(f"torchvision's largest error against itself: {layout_error(model, pixels, objects, recorded):.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("images", nargs="*")
    parser.add_argument("--depth", type=int, default=18)
    parser.add_argument("--size", type=int, default=480)
    parser.add_argument("--head_channels", type=int, default=0, help="adds mask and keypoint heads")
    parser.add_argument("--body", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    if args.out:
        pixels = [decode_image(path, ImageReadMode.RGB) for path in args.images]
        architecture = Architecture(args.depth, args.size, head_channels=args.head_channels)
        write(architecture, args.body, pixels, [8] * len(pixels), args.out)
        return
    # Sixteen channels are enough for Winograd's path. One image has no object.
    small = Architecture(18, size=120, width=4, channels=16, hidden=16, frozen_stages=0, proposals=50, samples=64)
    fixtures = {
        "r18": small,
        "r50": replace(small, depth=50, width=2, frozen_stages=2),
        "heads": replace(small, width=2, frozen_stages=4, head_channels=16),
    }
    for name, architecture in fixtures.items():
        pixels = [torch.randint(256, (3, *size), dtype=torch.uint8) for size in [(23, 47), (41, 35), (30, 30)]]
        write(architecture, None, pixels, [3, 0, 5], Path(__file__).with_name(f"parity_{name}.safetensors"))


if __name__ == "__main__":
    main()
