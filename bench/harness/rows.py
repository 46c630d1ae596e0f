"""The table: every row's contenders and targets. Sizes and kernels are in bench/scenes."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from .model import Answer, Comparison, Driver, Program, Row

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Contender: its driver, and that driver's options.
DRIVERS: dict[str, tuple[str, ...]] = {
    "keel": ("keel",),
    "keel-1t": ("keel", "--threads", "1"),
    "keel-plain": ("keel", "--variant", "plain"),
    "keel-direct": ("keel", "--variant", "direct"),
    "keel-workload": ("keel", "--variant", "workload"),
    "arrays": ("arrays",),
    "serial": ("arrays",),
    "entt": ("entt", "--groups", "off"),
    "entt-group": ("entt", "--groups", "on"),
    "flecs": ("flecs",),
    "flecs-1t": ("flecs", "--threads", "1"),
    "flecs-tuned": ("flecs", "--variant", "tuned"),
    "tbb": ("tbb",),
    "taskflow": ("taskflow",),
}


def driver(name: str, scene: str) -> Driver:
    return Driver(name, DRIVERS[name][0], scene, DRIVERS[name][1:])


def versus(name: str, work: str, targets: dict[str, float | None], samples: int = 7) -> Row:
    """Keel against each of `targets`."""
    return Row(
        name,
        work,
        tuple(driver(contender, name) for contender in ["keel", *targets]),
        tuple(Comparison(base, target) for base, target in targets.items()),
        samples,
    )


def lived_in(name: str, work: str, targets: dict[str, float | None], samples: int = 7) -> Row:
    """Also the slowest frames. Those of flecs show how much of that is the machine's noise."""
    row = versus(name, work, targets, samples)
    tails = (Comparison(None, 2, tail=True), Comparison(None, None, "flecs", tail=True))
    return replace(row, comparisons=row.comparisons + tails)


def limited(name: str, work: str, limit: float, peers: list[str]) -> Row:
    """A row whose target is Keel's own figure."""
    contenders = tuple(driver(contender, name) for contender in ["keel", *peers])
    return Row(name, work, contenders, (Comparison(None, limit),), samples=1)


def lambdas(name: str, work: str, scene: str, samples: int) -> Row:
    """Row lambdas in C++ against the same systems in C."""
    ours = Driver("keel", "keel", scene, ("--variant", "lambdas"))
    contenders = (ours, Driver("keel-c", "keel", scene))
    return Row(name, work, contenders, (Comparison("keel-c", 1.05),), samples)


def compile_time(name: str, work: str, flag: str) -> Row:
    libraries = ("keel", "entt", "flecs")
    contenders = tuple(Program(each, f"drivers/compile-{each}", (flag,)) for each in libraries)
    comparisons = tuple(Comparison(peer, 1.0) for peer in libraries[1:])
    return Row(name, work, contenders, comparisons, 3, single_round=True)


def example(name: str, program: str, threads: int) -> Program:
    return Program(name, f"examples/{program}", ("--threads", str(threads)), same_hash=True)


def epidemic(name: str, program: str, people: int, items: int = 0) -> Program:
    threads = ("--threads", "1") if program == "examples" else ()
    return Program(name, f"{program}/epidemic", ("--people", str(people), *threads), items=items)


# From LAMMPS, and from the final-size equation with four standard deviations of one run.
MELT = (
    Answer("temp", 0.757459983, 1e-6),
    Answer("epair", -5.758499778, 1e-6),
    Answer("etotal", -4.622345310, 1e-6),
    Answer("press", 0.207299964, 1e-6),
)
ATTACK = (Answer("attack", 0.583923, 4 * 0.006 + 0.0005),)
# The two programs draw differently, so they agree only as two seeds do.
HERDS = (Answer("sheep", 103750, 3000), Answer("wolves", 31650, 2000))

LAMMPS_INPUT = str(Path(__file__).parent.parent / "drivers" / "melt.lammps")
LAMMPS = Program("lammps", "lmp", ("-sf", "opt", "-log", "none", "-in", LAMMPS_INPUT), ranks=2)

# fmt: off
# Few of these rows have keel-plain, which must run as many frames as the rest and is far slower.
HEADLINE = (
    lived_in("lived-in", "a frame of 15 systems over 100,000 entities of 12 kinds, 0.1% replaced",
             {"flecs": 1.0, "flecs-tuned": None, "arrays": None, "keel-plain": None}),
    lived_in("lived-in-still", "that frame with no changes",
             {"flecs": 0.9, "arrays": 1.3}),
    lived_in("lived-in-hot", "that frame with 1% replaced",
             {"flecs": 1.1, "flecs-tuned": None, "arrays": None}),
    lived_in("lived-in-small", "that frame over 5,000 entities",
             {"flecs": 1.0, "flecs-tuned": None, "arrays": None, "keel-plain": None}),
    lived_in("lived-in-many", "that frame with seven more tags at random: 3,072 combinations",
             {"flecs": 1.0, "flecs-tuned": None, "arrays": None}),
    lived_in("lived-in-1m", "that frame over a million entities, two threads",
             {"flecs": 0.85, "flecs-tuned": None}, 5),
    lived_in("pipeline", "that million with confined systems, in pipelines",
             {"flecs": 0.7, "flecs-tuned": None}, 5),
)

PASTURE = Row("pasture", "130,000 sheep and wolves that graze and hunt, two threads (serial C: one)",
              (example("keel", "pasture", 2), Program("serial", "drivers/pasture"),
               example("keel-1t", "pasture", 1)),
              (Comparison("serial", 1.1), Comparison("keel-1t", 0.58),
               Comparison("serial", 2, "keel-1t")), samples=2, answers=HERDS)

FUNCTIONS = tuple(
    versus(f"math-{name}{suffix}", f"`keel_math_{name}{suffix}`; per call (arrays: libm)",
           {"arrays": None})
    for name in ("exp", "expm1", "log", "log1p", "pow", "sin", "cos", "atan2", "log_gamma")
    for suffix in ("", "f")
)

MAIN = (
    *HEADLINE,
    versus("iterate-10k", "move 10,000 entities; per entity",
           {"arrays": 1.15, "entt": None, "entt-group": None, "flecs": None}, 15),
    versus("iterate-1m", "move a million; per entity",
           {"arrays": 1.1, "entt": None, "entt-group": None, "flecs": None}),
    versus("iterate-ids", "iterate-10k through a nested view, also summing the ids",
           {"arrays": 1.15, "entt": None, "flecs": None}, 15),
    lambdas("lambda-10k", "iterate-10k as a row lambda in C++, beside a split system in C",
            "iterate-split", 15),
    lambdas("lambda-lived-in", "lived-in with its 15 systems as row lambdas", "lived-in", 7),
    compile_time("compile", "compile a C++ program of five types and three systems, -O2", "-O2"),
    compile_time("compile-debug", "the same, -O0", "-O0"),
    versus("iterate-churn", "iterate-1m, with 0.1% replaced before each pass",
           {"flecs": 0.9, "entt": None}),
    versus("shuffled", "move a shuffled half of a million, no group; per match",
           {"flecs": 1.0, "entt": None}, 5),
    versus("shuffled-grouped", "the same, in an explicit group",
           {"arrays": 1.15, "entt-group": 0.4, "flecs": None}),
    versus("create", "a million, one by one, into reused memory; per entity",
           {"entt": 0.9, "flecs": None}, 3),
    versus("create-bulk", "a new world and a million at once; per entity",
           {"entt": 0.4, "flecs": None}, 3),
    versus("create-queued",
           "replace the lived-in scene's 100,000 entities by commands, two threads; per entity",
           {"flecs": 0.4, "keel-1t": 0.7, "flecs-tuned": None}, 5),
    versus("destroy", "a million, in order; per entity",
           {"entt": 0.8, "flecs": None}, 3),
    versus("destroy-wide", "the same among 500 other types",
           {"flecs": 0.9, "entt": None}, 3),
    versus("add-remove", "one type on and off 100,000 entities; per entity",
           {"entt": 0.9, "flecs": None}, 5),
    versus("add-remove-typed", "the same, finding the storage from its type in each call",
           {"entt": None}, 5),
    versus("add-remove-bulk", "the same, by a list of entities",
           {"entt": 0.5}, 5),
    versus("add-remove-grouped", "add-remove in an explicit group with Position",
           {"entt-group": 0.6, "flecs": None}, 5),
    versus("add-remove-queued", "add-remove through commands, flush included",
           {"entt": 0.9, "flecs": None}, 5),
    versus("get", "look up a million in shuffled order; per entity",
           {"entt": 0.8, "arrays": None, "flecs": None}, 3),
    versus("changed", "find 100 modified rows among a million",
           {"arrays": 0.05}),
    versus("change-handler", "post a timer, whose handler makes a change, and react; per change",
           {"keel-direct": None, "keel-workload": None}, 9),
    versus("inbox-add", "a million entities each add to a random other's value; per entity",
           {"arrays": 2.5}, 5),
    versus("inbox-list", "a million events to 250,000 cells, which read their lists; per event",
           {"arrays": 1.5}, 5),
    versus("hierarchy",
           "propagate transforms by depth through 100,000 nodes attached at random; per node",
           {"flecs": 0.5, "keel-plain": None}),
    versus("prefab", "instantiate a prefab of three entities, 100,000 times; per copy",
           {"flecs": 0.4}),
    versus("links-walk",
           "sum the weights of each of 200,000 entities' links, 1.6 million in all; per entity",
           {"arrays": 2}),
    versus("links-reverse", "list the four entities that link to a target, in shuffled order",
           {"flecs": 0.8}),
    limited("links-memory", "resident memory of links-walk's links and bare entities; per link",
            40, []),
    limited("memory", "resident memory of a million; per entity", 62, ["entt", "flecs"]),
    versus("tiny-systems", "a frame of 100 systems over 1 to 10 entities, two threads",
           {"entt": 1.0, "keel-1t": 1.1, "flecs": None, "flecs-1t": None}),
    Row("inspector-idle", "lived-in-small with an inspector that has no page open and no history",
        (driver("keel", "inspector-idle"), Driver("keel-alone", "keel", "lived-in-small")),
        (Comparison("keel-alone", 1.01),), 15),
    versus("graph-0us", "100 empty systems in ten layers, two threads",
           {"taskflow": 0.2, "tbb": 0.5}, 11),
    versus("graph-1us", "the same, about 1 us each",
           {"serial": 0.54, "tbb": None, "taskflow": None}, 11),
    versus("graph-10us", "the same, about 10 us each",
           {"serial": 0.52, "tbb": None, "taskflow": None}, 9),
    versus("chain-1us", "100 dependent systems of about 1 us, two threads",
           {"serial": 1.03, "tbb": None, "taskflow": None}, 9),
    versus("disjoint", "eight whole, confined systems of about 100 us that write one type, "
           "two threads", {"keel-1t": 0.56}, 9),
    versus("heavy-few", "a confined system over 400 rows of about 10 us, two threads",
           {"keel-1t": 0.55}, 9),
    versus("mixed", "a frame of seven systems over a million, no group, two threads (EnTT: one)",
           {"flecs": 0.9, "entt": None, "entt-group": None, "keel-plain": None,
            "keel-1t": None}, 3),
    versus("rollback", "copy 100,000 entities out and back; per entity",
           {"arrays": 1.2}),
    versus("grouping-cost", "a frame with `auto_group`, where arranging does not pay",
           {"keel-plain": 1.1}),
    limited("idle", "share of a core used in the 250 ms after a frame", 1, ["tbb", "taskflow"]),
    Row("epidemic", "one run of 100,000 people",
        (epidemic("keel", "examples", 100_000), epidemic("arrays", "drivers", 100_000)),
        (Comparison("arrays", 2),), samples=4, answers=ATTACK),
    Row("melt", "32,000 atoms for 100 steps, two threads (LAMMPS: two ranks)",
        (example("keel", "melt", 2), LAMMPS, example("keel-1t", "melt", 1)),
        (Comparison("lammps", 0.45), Comparison("keel-1t", 0.55)), samples=5, answers=MELT),
    Row("melt-mpi", "melt on two ranks, against two threads",
        (Program("keel-mpi", "examples/melt-mpi", ("--threads", "1"), ranks=2),
         example("keel", "melt", 2)),
        (Comparison("keel", 1.25, "keel-mpi"),), samples=5, answers=MELT),
    PASTURE,
    *FUNCTIONS,
)
# fmt: on


def tenfold(scene: str, *references: str) -> Row:
    """A scene at its size and at ten times that. References show what the caches alone do."""
    contenders: list[Driver] = []
    for name in ("keel", *references):
        small = driver(name, scene)
        large = Driver(f"{name}-10x", small.program, scene, small.options, ("--scale", "10"))
        contenders += [small, large]
    comparisons = tuple(Comparison(name, None, f"{name}-10x") for name in ("keel", *references))
    return Row(f"growth-{scene}", "ten times the size", tuple(contenders), comparisons, 3, True)


def by_systems(scene: str, work: str, *comparisons: Comparison) -> Row:
    contenders = tuple(
        Driver(f"keel-{size}", "keel", scene, size=("--size", str(size)))
        for size in (60, 600, 6000)
    )
    return Row(f"growth-{scene}", work, contenders, comparisons, 5, True)


def crowded(scene: str) -> Row:
    contenders = (
        Driver("keel", "keel", scene, ("--threads", str(CORES))),
        Driver("keel-crowded", "keel", scene, ("--threads", str(4 * CORES))),
    )
    comparisons = (Comparison("keel", None, "keel-crowded"),)
    work = "four threads per core, against one per core"
    return Row(f"growth-threads-{scene}", work, contenders, comparisons, 9, True)


def large_epidemic() -> Row:
    contenders = tuple(
        epidemic(f"{name}-{millions}m", program, millions * 10**6, items=millions * 10**6)
        for name, program in (("keel", "examples"), ("arrays", "drivers"))
        for millions in (1, 10)
    )
    growth = tuple(Comparison(f"{name}-1m", None, f"{name}-10m") for name in ("keel", "arrays"))
    # A child's peak counts the harness's own memory, which would hide that of arrays.
    memory = Row("growth-epidemic-memory", "peak memory per person", contenders[:2], growth[:1], 1)
    work = "a million people and ten million; per person"
    return Row("growth-epidemic", work, contenders, growth, 1, True, ATTACK, memory)


GROWTH = (
    tenfold("iterate-10k", "arrays"),
    tenfold("iterate-1m", "arrays"),
    tenfold("iterate-ids", "arrays"),
    tenfold("iterate-churn"),
    tenfold("shuffled"),
    tenfold("shuffled-grouped", "arrays"),
    tenfold("create"),
    tenfold("create-bulk"),
    tenfold("destroy"),
    tenfold("destroy-wide"),
    tenfold("add-remove"),
    tenfold("add-remove-grouped"),
    tenfold("add-remove-queued"),
    tenfold("get", "arrays"),
    tenfold("changed", "arrays"),
    tenfold("memory"),
    tenfold("mixed"),
    tenfold("rollback", "arrays"),
    tenfold("save"),
    tenfold("load"),
    by_systems(
        "plan",
        "declare and plan 60, 600 and 6,000 systems",
        Comparison("keel-600", None, "keel-6000"),
        Comparison(None, 1e6, "keel-6000"),
    ),
    by_systems("per-system", "run them; per system", Comparison("keel-60", None, "keel-6000")),
    crowded("graph-10us"),
    crowded("mixed"),
    large_epidemic(),
)
