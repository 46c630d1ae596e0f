"""Tests of the harness, with small scripts in place of the contenders."""

from __future__ import annotations

import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from . import publish, report, scaling
from .measure import measure
from .model import Answer, BenchError, Comparison, Driver, Program, Result, Row
from .rows import GROWTH, HEADLINE, MAIN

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

    def driver(self, name: str, time: float | str, checksum: str = "abc") -> Driver:
        self.script(name, DRIVER.format(name=name, time=time, checksum=checksum))
        return Driver(name, name, "scene")

    def program(self, name: str, line: str) -> Program:
        self.script(name, f"echo {line}")
        return Program(name, f"drivers/{name}", same_hash=True)

    def run_row(self, *contenders: Driver | Program) -> tuple[Row, Result]:
        comparisons = (Comparison("peer", 0.5),)
        row = Row("row", "", contenders, comparisons, 2, answers=(Answer("x", 1, 0.1),))
        return measure(row, self.build, rounds=1)[0]

    def test_scaling_goes_by_powers_of_two_to_all_cores(self) -> None:
        counts = [scaling.thread_counts(cores) for cores in (1, 2, 6, 8)]
        self.assertEqual(counts, [[1], [1, 2], [1, 2, 4, 6], [1, 2, 4, 8]])

    def test_scaling_sets_each_speed_up_beside_its_prediction(self) -> None:
        predictions = '"predictions":[{"cores":2,"speedup":1.9},{"cores":4,"speedup":3.5}]'
        self.script(
            "keel",
            f"""[ "$1" != --rows ] || exec echo graph-1us
            [ "$1" != --report ] || exec echo '"serial_share":0.05,{predictions}'
            echo ready us
            while read -r _; do echo $((60 / $3 + 20)); done
            echo checksum abc""",
        )
        row, result = measure(scaling.scaling_rows(3)[0], self.build, rounds=1)[0]
        lines = scaling.table(row, result, scaling.predict(row, self.build))
        self.assertEqual(
            [" ".join(line.split()) for line in lines],
            [
                "scaling-graph-1us: 5.0% serial",
                "threads time speed-up efficiency predicted",
                "1 80.0 us 1.00 100%",
                "2 50.0 us 1.60 80% 1.90",
                "3 40.0 us 2.00 67%",
                "4 3.50",
            ],
        )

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

    def test_a_sample_may_list_its_frames_before_their_mean(self) -> None:
        row, result = self.run_row(self.driver("keel", "1 1 4 2"), self.driver("peer", 4))
        self.assertEqual(result.samples, {"keel": [2, 2], "peer": [4, 4]})
        tail = Comparison(None, 2, tail=True)
        self.assertEqual(report.cells(result, tail), ("keel p99 / median", "4.00", "2", "missed"))
        self.assertEqual(result.verdict(Comparison(None, 2, "peer", tail=True)), "missing")
        self.assertIn("row\tkeel-p99\t4\t4\tmedians", report.tsv(row, result))

    def test_the_tail_leaves_out_the_slowest_hundredth(self) -> None:
        for slow_frames, tail in ((2, 1), (3, 5)):
            result = Result()
            result.add_frames("keel", [10.0] * slow_frames + [2.0] * (200 - slow_frames))
            self.assertEqual(result.tail("keel"), tail)

    def test_a_change_of_speed_does_not_move_the_tail(self) -> None:
        result = Result()
        for speed in (1, 1, 2):
            result.add_frames("keel", [2.0 * speed, 2.0 * speed, 3.0 * speed])
        self.assertEqual(result.tail("keel"), 1.5)

    def publish_with(self, readme: str) -> Path:
        """Publishes results in which Keel takes twice as long as the rest. Returns the docs."""
        for row in (each for row in MAIN + GROWTH for each in (row, row.memory_row) if each):
            samples = {c.name: [2.0 if c.name == "keel" else 1.0] for c in row.contenders}
            publish.store(self.build, row, Result("ns", samples, frames={"keel": [1, 1, 1.5]}))
        docs = self.build / "docs"
        docs.mkdir()
        shutil.copyfile(
            Path(__file__).parents[2] / "docs" / "benchmarks.md", docs / "benchmarks.md"
        )
        (self.build / "README.md").write_text(readme)
        publish.publish(self.build, docs, "-O3")
        return docs

    def test_the_published_page_shows_a_peer_that_wins(self) -> None:
        docs = self.publish_with("")
        page = (docs / "benchmarks.md").read_text()
        self.assertIn(
            "| keel / entt | 2.00 / 1.00 ns | 2.00 | 0.9 | **missed**; **entt is faster** |", page
        )
        self.assertIn("| keel p99 / median |  | 1.50 | 2 | met |", page)
        self.assertIn("missed", ElementTree.parse(docs / "benchmarks.svg").getroot().itertext())

    def test_the_headline_starts_with_the_lived_in_row(self) -> None:
        docs = self.publish_with("Keel\n<!-- begin headline -->\n<!-- end headline -->\n")
        lines = (self.build / "README.md").read_text().splitlines()
        self.assertEqual(lines[5], f"| {HEADLINE[0].work} | 2.00 of flecs |")
        words = set(ElementTree.parse(docs / "lived-in.svg").getroot().itertext())
        self.assertLessEqual({"lived-in", "flecs"}, words)
        self.assertFalse({"keel-plain", "iterate-1m"} & words)

    def test_a_readme_with_no_headline_section_is_left_alone(self) -> None:
        self.publish_with("Keel\n")
        self.assertEqual((self.build / "README.md").read_text(), "Keel\n")


if __name__ == "__main__":
    outcome = unittest.main(exit=False).result
    failed = len(outcome.failures) + len(outcome.errors)
    print(f"{outcome.testsRun - failed} passed, {failed} failed")
    sys.exit(failed > 0)
