"""A figure of ours beside a peer's, and the table of them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from harness import duration, print_table


@dataclass(frozen=True)
class Ratio:
    work: str
    peer: str
    # Seconds, or GiB if `memory`.
    theirs: float
    ours: float
    # The least speed-up, or the greatest share of the peer's memory.
    target: float | None = None
    memory: bool = False

    @property
    def value(self) -> float:
        return self.ours / self.theirs if self.memory else self.theirs / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and (self.value > self.target if self.memory else self.value < self.target)

    def cells(self) -> list[str]:
        amounts = [f"{x:.2f} GiB" if self.memory else duration(x) for x in (self.theirs, self.ours)]
        times = "" if self.memory else "x"
        target = "" if self.target is None else f"{self.target:g}{times}" + ", **missed**" * self.missed
        return [self.work, self.peer, *amounts, f"{self.value:.{2 if self.memory else 3}g}{times}", target]


def print_ratios(ratios: Iterable[Ratio], as_json: bool = False) -> None:
    if as_json:
        print(json.dumps([asdict(ratio) for ratio in ratios]))
    else:
        print_table(["Work", "Peer", "Peer's", "frcnn's", "Ratio", "Target"], (ratio.cells() for ratio in ratios))


def parse_ratios(text: str) -> list[Ratio]:
    return [Ratio(**fields) for fields in json.loads(text)]
