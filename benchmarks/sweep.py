#!/usr/bin/env python3
"""Times the commands on awkward inputs, beside what their arithmetic and bytes predict.

The prediction for a model's work is the last line of --profile. That for a file is the time that Python takes to read
it, or to write and sync it, and that for a JPEG the time that Pillow's libjpeg-turbo takes to decode it.
Needs Pillow, and `./bazelw build //trainer:all`. It makes its own data.
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Finished, duration, frcnn, note, print_table, require_built, run
from made_up import write_labels, write_pictures
from PIL import Image

THREADS = len(os.sched_getaffinity(0))
# Parts of a profile that a longer run would not repeat. They have cases of their own.
ONCE = ("reading data", "reading weights", "writing checkpoints", "writing models", "logs and report", "other")


@dataclass(frozen=True)
class Case:
    name: str
    seconds: float
    predicted: float
    # The part of the profile that took longest, layers aside.
    largest: str = ""


@dataclass(frozen=True)
class Profile:
    parts: dict[str, float]
    predicted: float

    @staticmethod
    def of(finished: Finished) -> "Profile":
        table = finished.output[finished.output.rindex("\npart ") :]
        rows = re.findall(r"^(\S.*?) +[\d.]+%(.{0,12}).{0,15}(.{0,12})", table, re.MULTILINE)
        parts = {name: sum(float(cell.strip() or 0) for cell in passes) / 1000 for name, *passes in rows[:-1]}
        return Profile(parts, float(re.findall(r"would take ([\d.]+) s", table)[0]))

    def steady(self, name: str, decoding: float) -> Case:
        """`decoding` is one thread's time for the pictures."""
        parts = {part: seconds for part, seconds in self.parts.items() if part not in ONCE}
        largest = max((part for part in parts if "." not in part), key=parts.__getitem__)
        total = sum(parts.values())
        return Case(name, total, self.predicted + decoding / THREADS, f"{largest}, {parts[largest] / total:.0%}")


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def decoding(pictures: list[Path], count: int) -> float:
    """Of `count` pictures like these."""
    return least_seconds(lambda: [Image.open(path).load() for path in pictures[:4]]) * count / len(pictures[:4])


def writing(path: Path) -> float:
    """The copy stays, since a new file may not find pages that an old one has just given up."""
    contents = path.read_bytes()
    start = time.perf_counter()
    with path.with_suffix(".copy").open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
    return time.perf_counter() - start


class Sweep:
    def __init__(self, home: Path) -> None:
        self.home = home
        draw = random.Random(0)
        sizes = {
            "plain": [(640, 480)] * 40,
            "odd": [(draw.randint(201, 900), draw.randint(201, 900)) for _ in range(40)],
            "huge": [(5472, 3648)] * 4,
        }
        self.pictures = {name: write_pictures(home / name, shapes) for name, shapes in sizes.items()}

    def labels(self, pictures: str = "plain", objects: int = 10, classes: int = 3) -> Path:
        path = self.home / pictures / f"{objects}-{classes}.json"
        images = self.pictures[pictures][: 8 if objects > 100 else None]
        sides = (10, 24) if objects > 100 else (30, 280)
        return path if path.exists() else write_labels(path, images, objects, classes, sides)

    def model(self, run_name: str) -> Path:
        return self.home / run_name / "model_final.safetensors"

    def train(self, run_name: str, data: Path | str, steps: int, batch: int = 2, **flags: object) -> Profile:
        flags = {"preset": "faster_rcnn_lite", "set": "validation { enabled: false }"} | flags
        out = self.home / run_name
        return Profile.of(frcnn("train", "--profile", data=data, steps=steps, batch=batch, out=out, **flags))

    def step(self, name: str, data: Path | str, steps: int, batch: int = 2, **flags: object) -> Case:
        pictures = self.pictures[data.parent.name] if isinstance(data, Path) else []
        profile = self.train(name, data, steps, batch, **flags)
        return profile.steady(f"`train`, {steps} steps: {name}", decoding(pictures, steps * batch) if pictures else 0)

    def detect(self, name: str, run_name: str, pictures: str, count: int, **flags: object) -> Case:
        files = (self.pictures[pictures] * count)[:count]
        flags = {"model": self.model(run_name), "json": self.home / "found.json", "min_score": 0} | flags
        profile = Profile.of(frcnn("detect", "--profile", *files, **flags))
        # Here it is the writing of results.
        profile.parts["results"] = profile.parts["other"]
        return profile.steady(f"`detect`, {count} images: {name}", decoding(files, count))

    def steps(self) -> Iterator[Case]:
        plain = self.labels()
        yield self.step("batch 1", plain, 30, batch=1, size=320)
        yield self.step("batch 8", plain, 6, batch=8, size=320)
        yield self.step("one thread", plain, 10, size=320, threads=1)
        yield self.step("size 96", plain, 40, size=96)
        yield self.step("odd and changing sizes", self.labels("odd"), 12, size=333)
        yield self.step("ResNet-50, odd sizes", self.labels("odd"), 4, preset="faster_rcnn_r50_fpn", size=333)
        yield self.step("1 class", self.labels(classes=1), 15, size=320)
        yield self.step("1,000 classes", self.labels(objects=40, classes=1000), 15, size=320)
        yield self.step("2,000 objects", self.labels(objects=2000), 4)
        yield self.step("2,000 masks", self.labels(objects=2000), 3, preset="mask_rcnn_lite")
        yield self.step("keypoints", plain, 10, preset="keypoint_rcnn_lite", size=320)
        yield self.step("20 megapixels", self.labels("huge"), 10, size=512)
        yield self.step("20-megapixel masks", self.labels("huge"), 10, preset="mask_rcnn_lite", size=512)
        yield self.step("clips", "shapes_video", 20, preset="tube_rcnn_lite", size=192)

    def detections(self) -> Iterator[Case]:
        yield self.detect("odd sizes", "odd and changing sizes", "odd", 40)
        yield self.detect("one thread", "batch 1", "plain", 20, threads=1)
        yield self.detect("size 96", "size 96", "plain", 100)
        yield self.detect("1,000 classes", "1,000 classes", "plain", 20)
        yield self.detect("2,000 objects", "2,000 objects", "plain", 4)
        yield self.detect("2,000 masks", "2,000 masks", "plain", 4)
        yield self.detect("keypoints", "keypoints", "plain", 20)
        yield self.detect("20 megapixels", "20 megapixels", "huge", 12)
        yield self.detect("20-megapixel masks", "20-megapixel masks", "huge", 8)
        frames = self.pictures["plain"]
        tracked = frcnn("track", "--profile", frames[0].parent, model=self.model("clips"), out=self.home / "t.txt")
        yield Profile.of(tracked).steady(f"`track`, {len(frames)} frames", decoding(frames, len(frames)))

    def validations(self) -> Iterator[Case]:
        for name, data in {
            "1,000 classes": self.labels(objects=40, classes=1000),
            "2,000 objects": self.labels(objects=2000),
            "20-megapixel masks": self.labels("huge"),
        }.items():
            count = len(json.loads(data.read_text())["images"])
            profile = Profile.of(frcnn("eval", "--profile", model=self.model(name), data=data))
            yield profile.steady(f"`eval`, {count} images: {name}", decoding(self.pictures[data.parent.name], count))

    def files(self) -> Iterator[Case]:
        profile = self.train("files", self.labels(), 1, preset="faster_rcnn_r50_fpn", size=480)
        model, checkpoint = self.model("files"), self.home / "files/checkpoint-1.safetensors"
        yield Case("Writing ResNet-50's checkpoint", profile.parts["writing checkpoints"], writing(checkpoint))
        yield Case("Writing its model", profile.parts["writing models"], writing(model))
        reading = Profile.of(frcnn("detect", "--profile", self.pictures["plain"][0], model=model))
        # In a new process, as ours is.
        script = f"import time; t = time.time(); b = open({str(model)!r}, 'rb').read(); print(time.time() - t)"
        yield Case("Loading it", reading.parts["reading weights"], float(run([sys.executable, "-c", script]).output))
        for name, pictures in {"40 images": "plain", "20 megapixels": "huge"}.items():
            data, files = self.labels(pictures), self.pictures[pictures]
            checking = Profile.of(frcnn("check", "--profile", data=data))
            yield Case(f"`check`: {name}", sum(checking.parts.values()), decoding(files, len(files)) / THREADS)

    def reports(self) -> Iterator[Case]:
        """A report is made for each validation, so it is held to that of the same images."""
        for name, data in {
            "1,000 classes": self.labels(objects=40, classes=1000),
            "2,000 objects": self.labels(objects=2000),
            "20 megapixels": self.labels("huge"),
        }.items():
            parts = self.train(f"report, {name}", data, 1, val=data, set="", init=self.model(name)).parts
            page = self.home / f"report, {name}/report.html"
            shown = len(set(re.findall(r'"file":"([^"]*)"', page.read_text())))
            predicted = decoding(self.pictures[data.parent.name], shown) / THREADS + writing(page)
            yield Case(f"The report: {name}", parts["logs and report"], predicted)


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    require_built(*(f"//trainer:{name}" for name in ("train", "detect", "eval", "track", "check")))
    with tempfile.TemporaryDirectory() as home:
        note("Making pictures")
        sweep = Sweep(Path(home))
        groups = (sweep.steps, sweep.detections, sweep.validations, sweep.files, sweep.reports)
        print_table(
            ["Case", "Measured", "Predicted", "Ratio", "Largest part besides layers"],
            (
                [c.name, duration(c.seconds), duration(c.predicted), f"{c.seconds / c.predicted:.1f}", c.largest]
                for group in groups
                for c in group()
            ),
        )
    starts = (f"`{name}` {duration(frcnn(name, '--help').seconds)}" for name in ("train", "detect", "track", "check"))
    print(f"\nStarting up: {', '.join(starts)}.")


if __name__ == "__main__":
    main()
