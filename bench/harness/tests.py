"""Tests of the harness, with small scripts in place of the contenders."""

from __future__ import annotations

import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from . import publish, report
from .measure import measure
from .model import Answer, BenchError, Comparison, Driver, Program, Result, Row
from .rows import GROWTH, MAIN

DRIVER = """
[ "$1" != --rows ] || exec echo scene
echo ready ns
while read -r _; do echo {name} >>"$(dirname "$0")/turns"; echo {time}; done
echo checksum {checksum}
"""


class Harness(unittest.TestCase):
    def setUp(self) -> None:
        self.build = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.build)
        (self.build / "drivers").mkdir()

    def script(self, name: str, text: str) -> None:
        path = self.build / "drivers" / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def driver(self, name: str, time: float, checksum: str = "abc") -> Driver:
        self.script(name, DRIVER.format(name=name, time=time, checksum=checksum))
        return Driver(name, name, "scene")

    def program(self, name: str, line: str) -> Program:
        self.script(name, f"echo {line}")
        return Program(name, f"drivers/{name}", same_hash=True)

    def run_row(self, *contenders: Driver | Program) -> tuple[Row, Result]:
        comparisons = (Comparison("peer", 0.5),)
        row = Row("row", "", contenders, comparisons, 2, answers=(Answer("x", 1, 0.1),))
        return measure(row, self.build, rounds=1)[0]

    def test_contenders_take_turns_in_both_directions(self) -> None:
        self.run_row(self.driver("keel", 1), self.driver("peer", 4))
        turns = (self.build / "drivers" / "turns").read_text().split()
        self.assertEqual(turns, ["keel", "peer", "peer", "keel"])

    def test_a_ratio_is_shown_beside_its_target(self) -> None:
        for time, words in ((1, "0.250 target 0.5 met"), (3, "0.750 target 0.5 missed")):
            row, result = self.run_row(self.driver("keel", time), self.driver("peer", 4))
            self.assertEqual(list(report.terminal(row, result))[1].split()[3:], words.split())
        self.assertEqual(next(report.tsv(row, result)), "row\tkeel\t3\t3\tns")

    def test_a_change_of_speed_does_not_move_the_ratio(self) -> None:
        result = Result("ns", {"keel": [1, 1, 2, 2, 2], "peer": [2, 2, 2, 4, 4]})
        self.assertEqual(result.figure(Comparison("peer")), 0.5)

    def test_different_checksums_fail(self) -> None:
        with self.assertRaisesRegex(BenchError, "checksums differ: keel abc, peer abd"):
            self.run_row(self.driver("keel", 1), self.driver("peer", 4, "abd"))

    def test_a_driver_that_dies_fails(self) -> None:
        self.script("keel", '[ "$1" != --rows ] || exec echo scene; exit 3')
        with self.assertRaisesRegex(BenchError, "status 3"):
            self.run_row(Driver("keel", "keel", "scene"))

    def test_a_missing_peer_meets_no_target(self) -> None:
        row, result = self.run_row(self.driver("keel", 1), Driver("peer", "peer", "scene"))
        self.assertEqual(result.missing, {"peer": "peer is not built"})
        self.assertEqual(result.verdict(row.comparisons[0]), "missing")

    def test_programs_must_give_the_right_answer_and_one_hash(self) -> None:
        keel = self.program("keel", "x=1.05 seconds=2 hash=a")
        _, result = self.run_row(keel, self.program("peer", "x=1 seconds=4 hash=a"))
        self.assertEqual(result.samples, {"keel": [2000, 2000], "peer": [4000, 4000]})
        for line in ("x=1.2 hash=a", "x=nan hash=a", "hash=a", "x=1 hash=b", "x=1 hash=a; exit 1"):
            with self.assertRaises(BenchError):
                self.run_row(keel, self.program("peer", f"seconds=4 {line}"))

    def test_the_published_page_shows_a_peer_that_wins(self) -> None:
        for row in (each for row in MAIN + GROWTH for each in (row, row.memory_row) if each):
            samples = {c.name: [2.0 if c.name == "keel" else 1.0] for c in row.contenders}
            publish.store(self.build, row, Result("ns", samples))
        shutil.copyfile(
            Path(__file__).parents[2] / "docs" / "benchmarks.md", self.build / "benchmarks.md"
        )
        publish.publish(self.build, self.build, "-O3")
        self.assertIn(
            "| keel / entt | 2.00 / 1.00 ns | 2.00 | 0.25 | **missed**; **entt is faster** |",
            (self.build / "benchmarks.md").read_text(),
        )
        chart = ElementTree.parse(self.build / "benchmarks.svg").getroot()
        self.assertIn("missed", chart.itertext())


if __name__ == "__main__":
    outcome = unittest.main(exit=False).result
    failed = len(outcome.failures) + len(outcome.errors)
    print(f"{outcome.testsRun - failed} passed, {failed} failed")
    sys.exit(failed > 0)
