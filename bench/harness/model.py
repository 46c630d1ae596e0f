"""What a row is, and what measuring one yields."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, field


class BenchError(Exception):
    """A contender failed, or computed a wrong answer."""


@dataclass(frozen=True)
class Driver:
    """A contender that stays alive for a round, and takes samples on request."""

    name: str
    program: str  # under drivers/ in the build directory
    scene: str
    options: tuple[str, ...] = ()
    size: tuple[str, ...] = ()  # options too; contenders of one size must agree on the checksum


@dataclass(frozen=True)
class Program:
    """A contender that runs once for each sample, and ends with a line of key=value pairs."""

    name: str
    program: str  # in the build directory if it has a slash, and otherwise on PATH
    options: tuple[str, ...] = ()
    ranks: int = 0  # MPI ranks, if it needs mpirun
    items: int = 0  # if set, report nanoseconds per item and not seconds
    same_hash: bool = False  # whether its hash= must equal the other contenders'


@dataclass(frozen=True)
class Comparison:
    """`subject` over `base`, or the subject's own figure, with the most that it should be."""

    base: str | None
    target: float | None = None
    subject: str = "keel"
    tail: bool = False  # with no base: the subject's 99th-percentile frame over its median one

    def is_against_peer(self) -> bool:
        """Whether this sets Keel against another library, and not against itself or plain code."""
        return self.base is not None and not self.base.startswith(("keel", "arrays", "serial"))


@dataclass(frozen=True)
class Answer:
    """A value that every program of a row must print."""

    key: str
    value: float
    tolerance: float


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    contenders: tuple[Driver | Program, ...]
    comparisons: tuple[Comparison, ...]
    samples: int  # from each contender in each round
    single_round: bool = False  # for rows whose set-up takes seconds
    answers: tuple[Answer, ...] = ()
    memory_row: Row | None = None  # a row to fill with these programs' peak memory per item


@dataclass
class Result:
    """The n-th samples of all contenders were taken one after another."""

    unit: str = ""
    samples: dict[str, list[float]] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # contender: reason
    frames: dict[str, list[float]] = field(default_factory=dict)  # each over its sample's median

    def add_frames(self, name: str, times: list[float]) -> None:
        """One sample's frames. The machine's speed changes between samples, so each sample's
        frames are set against its own median."""
        median = statistics.median(times)
        self.frames.setdefault(name, []).extend(time / median for time in times)

    def tail(self, name: str) -> float | None:
        """The 99th percentile, by nearest rank."""
        frames = sorted(self.frames.get(name, []))
        return frames[math.ceil(len(frames) * 99 / 100) - 1] if frames else None

    def median(self, name: str) -> float:
        return statistics.median(self.samples[name])

    def figure(self, comparison: Comparison) -> float | None:
        """The median of the ratios of neighbouring samples, which ran under the same noise."""
        if comparison.subject not in self.samples:
            return None
        if comparison.tail:
            return self.tail(comparison.subject)
        if comparison.base is None:
            return self.median(comparison.subject)
        if comparison.base not in self.samples:
            return None
        pairs = zip(self.samples[comparison.subject], self.samples[comparison.base])
        return statistics.median(ours / theirs for ours, theirs in pairs)

    def verdict(self, comparison: Comparison) -> str:
        figure = self.figure(comparison)
        if figure is None:
            return "missing"
        if comparison.target is None:
            return ""
        return "met" if figure <= comparison.target else "missed"
