"""Runs a row's contenders in turn, and checks that they computed the same thing."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Sequence, TypeVar

from .model import BenchError, Driver, Program, Result, Row

T = TypeVar("T")

# Long enough for the workers of the contender before to stop spinning.
SETTLE_SECONDS = 0.002

WHY_MISSING = {
    "entt": "EnTT is not installed; put micromamba on PATH or set KEEL_BENCH_PEERS",
    "taskflow": "Taskflow is not installed; put micromamba on PATH or set KEEL_BENCH_PEERS",
    "tbb": "oneTBB is not installed",
    "flecs": "FLECS_PREFIX named no installed flecs when the drivers were built",
}

# Open MPI: stay on this machine, over shared memory, whoever runs it and however few cores it has.
MPI_ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "HWLOC_COMPONENTS": "-gl,-opencl",  # which look for displays and graphics cards
    "OMP_NUM_THREADS": "1",
}


def in_turn(items: Sequence[T], turn: int) -> Sequence[T]:
    """Forwards and backwards by turns, so that a drift in speed favours no one."""
    return items[::-1] if turn % 2 else items


def require_equal(row: Row, what: str, values: dict[str, str]) -> None:
    if len(set(values.values())) > 1:
        listed = ", ".join(f"{name} {value}" for name, value in values.items())
        raise BenchError(f"{row.name}: the {what} differ: {listed}")


class Server:
    """A running driver."""

    def __init__(self, driver: Driver, build: Path, stack: ExitStack) -> None:
        self.driver = driver
        program = str(build / "drivers" / driver.program)
        self.command = [program, driver.scene, *driver.options, *driver.size]
        self.process = stack.enter_context(
            subprocess.Popen(
                [*self.command, "--serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
        )
        stack.callback(self.process.kill)
        self.unit = self.read()[-1]

    def read(self) -> list[str]:
        assert self.process.stdout
        words = self.process.stdout.readline().decode().split()
        if not words:
            raise BenchError(f"{' '.join(self.command)} ended with status {self.process.wait()}")
        return words

    def sample(self) -> list[float]:
        """The time of each frame, if the row has frames, and then the sample."""
        assert self.process.stdin
        time.sleep(SETTLE_SECONDS)
        self.process.stdin.write(b"\n")
        return [float(word) for word in self.read()]

    def finish(self) -> str:
        assert self.process.stdin
        self.process.stdin.close()
        return self.read()[-1]


def why_missing(contender: Driver | Program, build: Path) -> str | None:
    if isinstance(contender, Driver):
        path = build / "drivers" / contender.program
        if not path.exists():
            return WHY_MISSING.get(contender.program, f"{path.name} is not built")
        rows = subprocess.run([path, "--rows"], capture_output=True, text=True, check=False).stdout
        return None if contender.scene in rows.split() else f"no driver for {contender.scene}"
    if "/" in contender.program and not (build / contender.program).is_file():
        return f"{contender.program} is not built"
    if "/" not in contender.program and not shutil.which(contender.program):
        return f"{contender.program} is not on PATH"
    return "mpirun is not on PATH" if contender.ranks and not shutil.which("mpirun") else None


def measure_drivers(
    row: Row, drivers: list[Driver], build: Path, rounds: int, result: Result
) -> None:
    # Each round has fresh processes, since where memory lands can sway a whole process.
    for round_number in range(rounds):
        with ExitStack() as stack:
            servers = [Server(driver, build, stack) for driver in drivers]
            for turn in range(row.samples):
                for server in in_turn(servers, round_number + turn):
                    result.unit = server.unit
                    *frames, sample = server.sample()
                    result.samples[server.driver.name].append(sample)
                    if frames:
                        result.add_frames(server.driver.name, frames)
            checksums: dict[tuple[str, ...], dict[str, str]] = {}
            for server in servers:
                checksums.setdefault(server.driver.size, {})[server.driver.name] = server.finish()
        for same_size in checksums.values():
            require_equal(row, "checksums", same_size)


def run_program(program: Program, build: Path) -> tuple[dict[str, str], int]:
    """The pairs that it printed, and its peak resident bytes."""
    path = str(build / program.program) if "/" in program.program else program.program
    launcher = ["mpirun", "-np", str(program.ranks)] if program.ranks else []
    command = [*launcher, path, *program.options]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env={**MPI_ENVIRONMENT, **os.environ},
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        output = log.read()
    # LAMMPS has its own words for the time of the stepping loop.
    pairs = dict(re.findall(r"(\w+)=(\S+)", output.replace("Loop time of ", "seconds=")))
    if status != 0 or "seconds" not in pairs:
        raise BenchError(f"{' '.join(command)} failed:\n{output[-2000:]}")
    return pairs, usage.ru_maxrss * 1024


def measure_programs(
    row: Row, programs: list[Program], build: Path, rounds: int, result: Result, memory: Result
) -> None:
    hashes: dict[str, str] = {}
    for turn in range(rounds * row.samples):
        for program in in_turn(programs, turn):
            pairs, peak = run_program(program, build)
            for answer in row.answers:
                found = float(pairs.get(answer.key, "nan"))
                if not abs(found - answer.value) <= answer.tolerance:
                    raise BenchError(
                        f"{row.name}: {program.name} gave {answer.key}={found},"
                        f" not {answer.value} within {answer.tolerance:g}"
                    )
            if program.same_hash:
                hashes[program.name] = pairs.get("hash", f"none from {program.name}")
                require_equal(row, "hashes", hashes)
            scale = 1e9 / program.items if program.items else 1e3
            result.unit = "ns" if program.items else "ms"
            result.samples[program.name].append(float(pairs["seconds"]) * scale)
            if row.memory_row and program in row.memory_row.contenders:
                memory.samples.setdefault(program.name, []).append(peak / program.items)


def measure(row: Row, build: Path, rounds: int) -> list[tuple[Row, Result]]:
    """The result of the row, and of its memory row if it has one."""
    result = Result()
    for contender in row.contenders:
        if reason := why_missing(contender, build):
            result.missing[contender.name] = reason
        else:
            result.samples[contender.name] = []
    present = [contender for contender in row.contenders if contender.name in result.samples]
    memory = Result("bytes", missing=result.missing)
    rounds = 1 if row.single_round else rounds
    measure_drivers(row, [c for c in present if isinstance(c, Driver)], build, rounds, result)
    programs = [c for c in present if isinstance(c, Program)]
    measure_programs(row, programs, build, rounds, result, memory)
    return [(row, result), *([(row.memory_row, memory)] if row.memory_row else [])]
