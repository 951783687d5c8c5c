"""What the benchmark scripts share: running our commands, and printing tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = HERE.parent / "bazel-bin"


@dataclass(frozen=True)
class Finished:
    output: str
    # When each of its lines came.
    times: list[float]
    seconds: float
    peak_gib: float


class FailedError(Exception):
    pass


def run(command: Sequence[str | Path], preload: Path | None = None) -> Finished:
    """Raises FailedError, with what the command said, unless it succeeds."""
    environment = os.environ | ({"LD_PRELOAD": str(preload)} if preload else {})
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment, text=True) as process,
    ):
        lines = [(line, time.perf_counter() - start) for line in process.stdout or ()]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if process.returncode:
            raise FailedError(f"{errors.read()}{' '.join(map(str, command))} failed with status {process.returncode}")
    return Finished("".join(line for line, _ in lines), [when for _, when in lines], seconds, usage.ru_maxrss / 2**20)


def frcnn(name: str, *arguments: str | Path, **flags: object) -> Finished:
    """Runs one of trainer/'s commands on the CPU."""
    device = ["--device=cpu"] if name in ("train", "eval", "detect", "track") else []
    return run([BIN / "trainer" / name, *device, *(f"--{flag}={value}" for flag, value in flags.items()), *arguments])


def require_built(*targets: str) -> None:
    if not all((BIN / target.removeprefix("//").replace(":", "/")).is_file() for target in targets):
        sys.exit(f"First run ./bazelw build {' '.join(targets)}")


def tcmalloc() -> Path:
    """It makes PyTorch 10 to 20% faster."""
    path = Path(sys.prefix, "lib/libtcmalloc.so")
    if not path.is_file():
        sys.exit(f"There is no {path}, which speeds up the peer: install conda-forge's gperftools beside this Python")
    return path


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, under a line that names the machine."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    print(f"{cpu}, {len(os.sched_getaffinity(0))} threads\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
