#!/usr/bin/env python3
"""Trains, and prints the process's resident memory as the steps go by.

Usage: trainer/testing/watch_memory.py bazel-bin/trainer/train --data=FOLDER --steps=2000

Exits with 1 if the last quarter of the run takes over 5% more than the second.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def sample(command: list[str]) -> dict[int, float]:
    """Resident MiB by step."""
    samples: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as out:
        metrics = Path(out) / "metrics.jsonl"
        process = subprocess.Popen([*command, f"--out={out}"], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmRSS:") and metrics.exists():
                    samples[metrics.read_bytes().count(b"\n")] = int(line.split()[1]) / 1024
            time.sleep(0.2)
    if process.returncode:
        sys.exit(process.returncode)
    return samples


def main() -> int:
    samples = sample(sys.argv[1:])
    steps = max(samples)

    def peak(first: float, last: float) -> float:
        return max((size for step, size in samples.items() if first <= step / steps <= last), default=0)

    for tenth in range(1, 11):
        print(f"to step {steps * tenth // 10:6}  {peak((tenth - 1) / 10, tenth / 10):6.0f} MiB")
    return int(peak(0.75, 1) > 1.05 * peak(0.25, 0.5))


if __name__ == "__main__":
    sys.exit(main())
