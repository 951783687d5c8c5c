#!/usr/bin/env python3
"""Times RoIAlign, RoI max pooling, NMS and matching against torchvision's, on the same boxes.

Run it with a Python that has torchvision, after `./bazelw build //benchmarks:ops_benchmark`. For
the fastest peer, preload tcmalloc. Each time is a median.
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable

import torch
from harness import BIN, require_built
from ratios import Ratio, print_ratios
from torchvision.models.detection._utils import Matcher
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import box_iou, nms, roi_align, roi_pool

Work = Callable[[], object]


def random_bits(key: int, index: int) -> int:
    """RandomKey::Bits, of base/random.h."""
    mask = 2**64 - 1
    z = (key + (index + 1) * 0x9E3779B97F4A7C15) & mask
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & mask
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & mask
    return z ^ (z >> 31)


def random_boxes(count: int, seed: int) -> torch.Tensor:
    """RandomBoxes, as ops_benchmark.cc calls it."""
    keys = [random_bits(seed, i) for i in range(count)]
    draws = torch.tensor([[(random_bits(key, draw) >> 40) / 2**24 for draw in range(4)] for key in keys])
    sides = (16 * 16 ** draws[:, 2:]).round()
    corners = (draws[:, :2] * torch.tensor([800, 600]) - sides / 2).round()
    return torch.cat([corners, corners + sides], dim=1)


def both_passes(pool: Callable[[torch.Tensor], torch.Tensor], *shape: int) -> tuple[Work, Work]:
    features = torch.randn(*shape, requires_grad=True)
    pooled = pool(features)
    gradient = torch.randn_like(pooled)
    return lambda: pool(features), lambda: torch.autograd.grad(pooled, features, gradient, retain_graph=True)


def pyramid_anchors() -> torch.Tensor:
    generator = AnchorGenerator([[32 << level] for level in range(5)], [[0.5, 1, 2]] * 5)
    maps = [torch.zeros(1, 1, *size) for size in [(152, 200), (76, 100), (38, 50), (19, 25), (10, 13)]]
    return generator(ImageList(torch.zeros(1, 3, 608, 800), [(600, 800)]), maps)[0]


def peer_work() -> dict[str, tuple[str, Work, float]]:
    """By the names of our benchmarks: a description, the work and our target."""
    torch.manual_seed(0)
    boxes, scores = random_boxes(12000, seed=1), torch.randn(12000)
    inclusive = boxes[:300] - torch.tensor([0, 0, 1, 1])
    align_forward, align_backward = both_passes(lambda x: roi_align(x, [boxes[:512]], 7, 1 / 4, 2), 1, 256, 150, 200)
    pool_forward, pool_backward = both_passes(lambda x: roi_pool(x, [inclusive], 7, 1 / 16), 1, 512, 38, 50)
    anchors, objects = pyramid_anchors(), random_boxes(20, seed=2)
    matcher = Matcher(0.7, 0.3, allow_low_quality_matches=True)
    return {
        "RoiAlignForwardPass": ("RoIAlign, 256x150x200, 512 regions", align_forward, 30),
        "RoiAlignBackwardPass": ("RoIAlign, backward", align_backward, 60),
        "RoiPoolForwardPass/nchw:0/argmax:1": ("RoI max pooling, 512x38x50, 300 regions", pool_forward, 25),
        "RoiPoolForwardPass/nchw:0/argmax:0": ("RoI max pooling, for inference", pool_forward, 25),
        "RoiPoolForwardPass/nchw:1/argmax:1": ("RoI max pooling, channels first", pool_forward, 25),
        "RoiPoolBackwardPass/nchw:0": ("RoI max pooling, backward", pool_backward, 1.5),
        "RoiPoolBackwardPass/nchw:1": ("RoI max pooling, backward, channels first", pool_backward, 1.5),
        "NmsOf12000/30": ("NMS, 12,000 boxes, IoU 0.3", lambda: nms(boxes, scores, 0.3), 10),
        "NmsOf12000/70": ("NMS, IoU 0.7", lambda: nms(boxes, scores, 0.7), 10),
        "MatchPyramid/20": ("IoU and matching, 121,000 x 20", lambda: matcher(box_iou(objects, anchors)), 15),
    }


def time_peer(work: Work, repeats: int) -> float:
    """In milliseconds, after one call to warm up."""
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[1:])


def time_ours(name: str, repeats: int) -> float:
    flags = [f"filter=^{name}/real_time", f"repetitions={repeats}", "min_time=0.1s", "format=json"]
    command = [str(BIN / "benchmarks/ops_benchmark"), *(f"--benchmark_{flag}" for flag in flags)]
    report = json.loads(subprocess.check_output(command))
    return statistics.median(float(run["real_time"]) for run in report["benchmarks"] if run["run_type"] == "iteration")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", action="store_true", help="in place of a table")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be positive")
    require_built("//benchmarks:ops_benchmark")
    ratios = [
        Ratio(title, "torchvision", time_peer(work, args.repeats) / 1000, time_ours(name, args.repeats) / 1000, target)
        for name, (title, work, target) in peer_work().items()
    ]
    print_ratios(ratios, args.json)


if __name__ == "__main__":
    main()
