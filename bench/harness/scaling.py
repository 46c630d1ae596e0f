"""Speed-up from one core to all that this machine has, beside what Keel's reports predict."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from .model import BenchError, Comparison, Driver, Result, Row
from .report import number
from .rows import CORES, HERDS, MELT, example

SCENES = ("graph-1us", "graph-10us", "mixed", "lived-in-1m")
REPORTING_EXAMPLES = ("examples/pasture",)


@dataclass(frozen=True)
class Prediction:
    serial_share: float
    speedups: dict[int, float]  # by cores


def thread_counts(cores: int) -> list[int]:
    """The powers of two below `cores`, and `cores`."""
    return [1 << power for power in range((cores - 1).bit_length())] + [cores]


def name_of(threads: int) -> str:
    return f"keel-{threads}t"


def scaling_rows(cores: int) -> tuple[Row, ...]:
    counts = thread_counts(cores)
    work = f"on 1 to {cores} threads"
    speedups = tuple(Comparison(name_of(n), None, name_of(1)) for n in counts)
    scenes = (
        Row(
            f"scaling-{scene}",
            work,
            tuple(Driver(name_of(n), "keel", scene, ("--threads", str(n))) for n in counts),
            speedups,
            samples=5,
        )
        for scene in SCENES
    )
    examples = (
        Row(
            f"scaling-{program}",
            work,
            tuple(example(name_of(n), program, n) for n in counts),
            speedups,
            samples=1,
            answers=answers,
        )
        for program, answers in (("melt", MELT), ("pasture", HERDS))
    )
    return (*scenes, *examples)


SCALING = scaling_rows(CORES)


def predict(row: Row, build: Path) -> Prediction | None:
    """From a recording on two threads, where there are two, so that its prices are measured."""
    contender = row.contenders[:2][-1]
    with tempfile.NamedTemporaryFile("r") as page:
        if isinstance(contender, Driver):
            program = build / "drivers" / contender.program
            options = ["--report", contender.scene, *contender.options, "--samples", "8"]
        elif contender.program in REPORTING_EXAMPLES:
            program = build / contender.program
            options = [*contender.options, "--report", page.name]
        else:
            return None
        done = subprocess.run([program, *options], capture_output=True, text=True, check=False)
        report = done.stdout + page.read()
    share = re.search(r'"serial_share":([\d.]+)', report)
    listed = re.search(r'"predictions":(\[.*?\])', report, re.DOTALL)
    if done.returncode or not share or not listed:
        raise BenchError(f"{row.name}: {program.name} gave no report:\n{done.stderr[-2000:]}")
    speedups = {entry["cores"]: entry["speedup"] for entry in json.loads(listed[1])}
    return Prediction(float(share[1]), speedups)


def table(row: Row, result: Result, prediction: Prediction | None) -> Iterator[str]:
    """A line for each thread count that was measured or predicted."""
    yield row.name + (f": {prediction.serial_share:.1%} serial" if prediction else "")
    yield f"    {'threads':>7}{'time':>14}{'speed-up':>10}{'efficiency':>12}{'predicted':>11}"
    predicted = prediction.speedups if prediction else {}
    measured = {int(re.sub(r"\D", "", name)): name for name in result.samples}
    for threads in sorted({*measured, *predicted}):
        cells = " " * 36
        if name := measured.get(threads):
            speedup = result.figure(Comparison(name, None, name_of(1))) or 0
            time = f"{number(result.median(name))} {result.unit}"
            cells = f"{time:>14}{speedup:>10.2f}{speedup / threads:>12.0%}"
        expected = f"{predicted[threads]:>11.2f}" if threads in predicted else ""
        yield f"    {threads:>7}{cells}{expected}"
