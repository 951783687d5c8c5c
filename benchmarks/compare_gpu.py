#!/usr/bin/env python3
"""Times a GPU training step of faster_rcnn_r50_fpn, ours and torchvision's in turn, and prints the ratios.

The peer has bfloat16 autocast, channels last, cuDNN's autotuner and a fused solver, and its images are already on
the GPU. We read JPEGs, as in any run. Neither needs a network: the images are generated and the weights random.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import peer
import torch
from PIL import Image

PRESET = "faster_rcnn_r50_fpn"
IMAGES = 32


def write_data(folder: Path, height: int, width: int) -> None:
    """A COCO set with the peer's kind of labels."""
    images, annotations = [], []
    for number in range(1, IMAGES + 1):
        blotches = torch.randint(256, (height // 16, width // 16, 3), dtype=torch.uint8)
        Image.fromarray(blotches.numpy()).resize((width, height)).save(folder / f"{number}.jpg", quality=90)
        images.append({"id": number, "file_name": f"{number}.jpg", "width": width, "height": height})
        target = peer.random_target(height, width)
        for (x1, y1, x2, y2), label in zip(target["boxes"].tolist(), target["labels"].tolist(), strict=True):
            annotations.append({"image_id": number, "category_id": label, "bbox": [x1, y1, x2 - x1, y2 - y1]})
    categories = [{"id": label, "name": f"class {label}"} for label in range(1, peer.CLASSES)]
    labels = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(labels))


def time_ours(data: Path, batch: int, args: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = {
            "data": data,
            "preset": PRESET,
            "init": "none",
            "device": args.device,
            "batch": batch,
            "size": args.height,
            "steps": args.warm_up + args.steps,
            "lr": 1e-5,
            "out": Path(folder, "run"),
            "set": "validation { enabled: false }",
        }
        command = [args.train, *(f"--{name}={value}" for name, value in flags.items())]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        lines = Path(folder, "run/metrics.jsonl").read_text().splitlines()
    return float(statistics.mean(json.loads(line)["seconds"] for line in lines[args.warm_up :]))


def time_peer(batch: int, args: argparse.Namespace) -> float:
    torch.backends.cudnn.benchmark = True
    model = peer.build(PRESET).to(args.device, memory_format=torch.channels_last)
    model.transform.min_size, model.transform.max_size = (args.height,), args.width
    model.backbone.register_forward_pre_hook(lambda _, x: (x[0].contiguous(memory_format=torch.channels_last),))
    images = [torch.rand(3, args.height, args.width, device=args.device) for _ in range(batch)]
    labels = [peer.random_target(args.height, args.width) for _ in images]
    targets = [{key: target[key].to(args.device) for key in ("boxes", "labels")} for target in labels]
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.SGD(trained, 1e-5, momentum=0.9, weight_decay=1e-4, fused=True)
    seconds = []
    for _ in range(args.warm_up + args.steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast(args.device, torch.bfloat16):
            loss = sum(model(images, targets).values())
        loss.backward()
        optimizer.step()
        # Waits for the GPU, as each of our steps does.
        if not torch.isfinite(loss):
            raise SystemExit("the peer diverged")
        seconds.append(time.perf_counter() - start)
    return statistics.mean(seconds[args.warm_up :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--train", type=Path, default=Path(__file__).resolve().parent.parent / "bazel-bin/trainer/train"
    )
    parser.add_argument("--batches", type=int, nargs="+", default=[2, 16])
    parser.add_argument("--height", type=int, default=800)
    parser.add_argument("--width", type=int, default=1333)
    parser.add_argument("--warm_up", type=int, default=10)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries the script out")
    args = parser.parse_args()

    torch.manual_seed(0)
    print(torch.cuda.get_device_name() if args.device == "cuda" else "CPU", end="\n\n")
    print("| Batch | Step, torchvision | Step, frcnn | Speed-up | Images a second, frcnn |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder), args.height, args.width)
        for batch in args.batches:
            ours, theirs = time_ours(Path(folder), batch, args), time_peer(batch, args)
            torch.cuda.empty_cache()
            row = f"{batch} | {1000 * theirs:.1f} ms | {1000 * ours:.1f} ms | {theirs / ours:.2f}x | {batch / ours:.0f}"
            print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
