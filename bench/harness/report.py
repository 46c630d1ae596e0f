"""Results as text: for the terminal, as tab-separated values and as Markdown."""

from __future__ import annotations

from typing import Iterator

from .model import Comparison, Result, Row


def number(value: float) -> str:
    """Three significant digits or more, with no exponent."""
    if value >= 99.95:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 0.001 else f"{value:.5f}"


def figures(row: Row, result: Result) -> str:
    return ", ".join(
        f"{name} {number(result.median(name))} {result.unit}"
        if name in result.samples
        else f"{name} missing"
        for name in (contender.name for contender in row.contenders)
    )


def label_of(comparison: Comparison) -> str:
    if comparison.tail:
        return f"{comparison.subject} p99 / median"
    return f"{comparison.subject} / {comparison.base}" if comparison.base else comparison.subject


def cells(result: Result, comparison: Comparison) -> tuple[str, str, str, str]:
    """What is compared, its figure, its target and the verdict."""
    figure = result.figure(comparison)
    unit = "" if comparison.base or comparison.tail else f" {result.unit}"
    target = comparison.target
    return (
        label_of(comparison),
        "" if figure is None else number(figure) + unit,
        "" if target is None else f"{round(target, 3):,.10g}{unit}",
        result.verdict(comparison),
    )


def terminal(row: Row, result: Result) -> Iterator[str]:
    yield f"{row.name}: {figures(row, result)}"
    for comparison in row.comparisons:
        label, figure, target, verdict = cells(result, comparison)
        target = f"target {target}" if target else ""
        yield f"    {label:<28}{figure:>12}   {target:<20}{verdict}".rstrip()


def tsv(row: Row, result: Result) -> Iterator[str]:
    for name, samples in result.samples.items():
        yield f"{row.name}\t{name}\t{result.median(name):.6g}\t{min(samples):.6g}\t{result.unit}"
    for name in result.frames:
        tail = result.tail(name)
        yield f"{row.name}\t{name}-p99\t{tail:.6g}\t{tail:.6g}\tmedians"


def tally(results: list[tuple[Row, Result]]) -> str:
    verdicts = [
        result.verdict(comparison)
        for row, result in results
        for comparison in row.comparisons
        if comparison.target is not None
    ]
    return (
        f"Targets: {verdicts.count('met')} met, {verdicts.count('missed')} missed,"
        f" {verdicts.count('missing')} not measured."
    )


def headline(results: list[tuple[Row, Result]]) -> Iterator[str]:
    """A short table: each row's work, and its ratios in words."""
    yield "| Work | Keel's time |"
    yield "|---|---|"
    for row, result in results:
        ratios = ((c.base, result.figure(c)) for c in row.comparisons)
        words = ", ".join(f"{ratio:.2f} of {base}" for base, ratio in ratios if ratio)
        yield f"| {row.work} | {words or 'not measured'} |"


def markdown(results: list[tuple[Row, Result]]) -> Iterator[str]:
    yield "| Row | Compared | Medians | Ratio | Target | Verdict |"
    yield "|---|---|---|--:|--:|---|"
    for row, result in results:
        heading = f"**{row.name}**: {row.work}"
        for comparison in row.comparisons:
            label, figure, target, verdict = cells(result, comparison)
            names = [comparison.subject, comparison.base or ""]
            medians = " / ".join(number(result.median(n)) for n in names if n in result.samples)
            if verdict == "missing" or comparison.tail:
                medians = ""
            elif comparison.base is None:
                # A limit has no ratio, so the peers' own figures stand beside Keel's.
                medians, figure = figures(row, result), ""
            else:
                medians += f" {result.unit}"
            notes = ["**missed**" if verdict == "missed" else verdict]
            if comparison.is_against_peer() and (result.figure(comparison) or 0) > 1:
                notes.append(f"**{comparison.base} is faster**")
            note = "; ".join(filter(None, notes))
            yield f"| {heading} | {label} | {medians} | {figure} | {target} | {note} |"
            heading = ""
