"""Keeps each row's latest samples in the build directory, and writes the docs from them."""

from __future__ import annotations

import json
import os
import platform
import re
import subprocess
from dataclasses import asdict, replace
from pathlib import Path
from typing import Iterable

from . import report
from .chart import chart
from .model import BenchError, Comparison, Result, Row
from .rows import CORES, GROWTH, HEADLINE, MAIN, PASTURE


def store(build: Path, row: Row, result: Result) -> None:
    (build / "results").mkdir(parents=True, exist_ok=True)
    (build / "results" / f"{row.name}.json").write_text(json.dumps(asdict(result)))


def stored(build: Path, rows: Iterable[Row]) -> list[tuple[Row, Result]]:
    results = []
    for row in (each for row in rows for each in (row, row.memory_row) if each):
        path = build / "results" / f"{row.name}.json"
        if not path.exists():
            raise BenchError(f"{row.name} has not been measured; publish with no rows named")
        results.append((row, Result(**json.loads(path.read_text()))))
    return results


def machine(flags: str) -> str:
    info = Path("/proc/cpuinfo")
    about = info.read_text() if info.exists() else ""
    model = re.search(r"^model name\s*: (.*)", about, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    compiler = subprocess.getoutput(f"{os.environ.get('CC', 'cc')} --version").splitlines()[0]
    return (
        f"Measured on {CORES} cores of {model[1] if model else platform.machine()}"
        f"{' (a virtual machine)' if 'hypervisor' in about else ''} with {memory:.0f} GiB,"
        f" under {platform.system()}, with {compiler} and `{flags}`."
    )


def replace_section(page: str, name: str, lines: Iterable[str]) -> str:
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise BenchError(f"the page has no section from {begin} to {end}")
    return "\n".join([before + begin, "", *lines, "", end + after])


def is_headline(comparison: Comparison) -> bool:
    """Whether it sets Keel as it is usually run against something else, and has a target."""
    against_other = comparison.base is not None and not comparison.base.startswith("keel")
    return against_other and comparison.subject == "keel" and comparison.target is not None


def headline_results(build: Path, rows: Iterable[Row]) -> list[tuple[Row, Result]]:
    return [
        (replace(row, comparisons=tuple(filter(is_headline, row.comparisons))), result)
        for row, result in stored(build, rows)
    ]


def publish_headline(build: Path, docs: Path) -> None:
    """Writes the lived-in chart, and the README's table if the README has a section for one."""
    results = headline_results(build, HEADLINE)
    (docs / "lived-in.svg").write_text(chart(results, " in a lived-in world"))
    readme = docs.parent / "README.md"
    page = readme.read_text()
    if "<!-- begin headline -->" in page:
        results += headline_results(build, [PASTURE])
        readme.write_text(replace_section(page, "headline", report.headline(results)))


def publish(build: Path, docs: Path, flags: str) -> None:
    main, growth = stored(build, MAIN), stored(build, GROWTH)
    page = (docs / "benchmarks.md").read_text()
    page = replace_section(page, "summary", [machine(flags), report.tally(main + growth)])
    page = replace_section(page, "results", report.markdown(main))
    page = replace_section(page, "growth", report.markdown(growth))
    (docs / "benchmarks.md").write_text(page)
    (docs / "benchmarks.svg").write_text(chart(main))
    publish_headline(build, docs)
