"""The command line."""

from __future__ import annotations

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator

from . import report, scaling
from .measure import measure
from .model import BenchError, Result, Row
from .publish import publish, store
from .rows import GROWTH, MAIN

DOCS = Path(__file__).resolve().parents[2] / "docs"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measures Keel beside its peers, and prints each ratio beside its target.",
        epilog="It fails if a contender does, or if answers differ; not if a target is missed.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    sets = "main, growth or scaling"
    add("rows", nargs="*", metavar="ROW", help=f"a row, a pattern such as 'graph-*', {sets}")
    add("--list", action="store_true", help="list the rows")
    add("--tsv", action="store_true", help="print row, contender, median, minimum and unit")
    add("--rounds", type=int, default=3, metavar="N", help="fresh starts of each contender (3)")
    add("--publish", action="store_true", help="then rewrite the figures in the docs and README")
    add("--build-only", action="store_true", help="build, and measure nothing")
    add("--no-build", action="store_true", help="measure what was last built")
    add("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    add("--flags", default="", help=argparse.SUPPRESS)
    add("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    return parser


def matching(pattern: str) -> list[Row]:
    """The scaling rows go by their own names only, since their results are not published."""
    sets = {"main": MAIN, "growth": GROWTH, "scaling": scaling.SCALING}
    rows = scaling.SCALING if pattern.startswith("scaling") else MAIN + GROWTH
    return list(sets.get(pattern) or (row for row in rows if fnmatch(row.name, pattern)))


def lines_of(row: Row, result: Result, options: argparse.Namespace) -> Iterator[str]:
    if options.tsv:
        return report.tsv(row, result)
    if row in scaling.SCALING and result.samples:
        return scaling.table(row, result, scaling.predict(row, options.build_dir))
    return report.terminal(row, result)


def run(rows: list[Row], options: argparse.Namespace) -> bool:
    """Whether every row gave the right answers."""
    results: list[tuple[Row, Result]] = []
    right = True
    for wanted in rows:
        try:
            measured = measure(wanted, options.build_dir, options.rounds)
        except BenchError as error:
            print(f"FAILED {error}", file=sys.stderr)
            right = False
            continue
        for row, result in measured:
            store(options.build_dir, row, result)
            for line in lines_of(row, result, options):
                print(line, flush=True)
        results += measured
    for reason in sorted({reason for _, result in results for reason in result.missing.values()}):
        print(f"Missing: {reason}.", file=sys.stderr)
    if not options.tsv and any(row not in scaling.SCALING for row in rows):
        print(report.tally(results))
    return right


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.build_only and options.no_build:
        parser.error("--build-only and --no-build contradict each other")
    for pattern in options.rows:
        if not matching(pattern):
            parser.error(f"no row matches '{pattern}'; see --list")
    rows = list(dict.fromkeys(r for pattern in options.rows or ["*"] for r in matching(pattern)))
    if options.list:
        print("\n".join(f"{row.name:<28}{row.work}" for row in rows))
    if options.list or options.check_arguments:
        return 0
    if not run(rows, options):
        return 1
    if options.publish:
        publish(options.build_dir, DOCS, options.flags)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
