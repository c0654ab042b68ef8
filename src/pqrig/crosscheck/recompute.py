"""Takes the emulated counts of published rows afresh, from images of their authors' code."""

import dataclasses
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pqrig.bench.consoles import ConsoleRun, run_consoles
from pqrig.crosscheck.counts import Count
from pqrig.crosscheck.published import PublishedRow, published_rows
from pqrig.engines.base import Engine, Step
from pqrig.engines.renode.digest import model_digest
from pqrig.errors import ExpectationError, InputError
from pqrig.image import load_image

_TIMEOUT_NS = 120 * 10**9
_MACHINES_AT_ONCE = 10
_LOOP_TURNS = 50
#: A harness's empty function is a return, which the published counts include.
_RETURN_CYCLES = 2
_USUAL_CRYSTAL_HZ = 8_000_000


@dataclass(kw_only=True)
class _RowsRun(ConsoleRun):
    """Ends when it has given a count for each of its rows."""

    rows: Sequence[PublishedRow]

    def take(self, step: Step) -> None:
        super().take(step)
        if step.uart_output or step.events:
            self.is_over |= all(self.cycles_of(row) is not None for row in self.rows)

    def cycles_of(self, row: PublishedRow) -> float | None:
        if row["loop"]:
            return self._loop_cycles()
        if row["function"]:
            calls_made = [span.cycles for span in self.spans if span.name == row["function"]]
            return next(iter(calls_made[int(row["call"]) :]), None)
        lines = self.console.rpartition("\n")[0] + "\n"
        found = re.search(row["reading"], lines)
        if not found:
            return None
        if found.lastgroup == "per_second":
            return int(row["clock_hz"]) / float(found[1])
        if found.lastgroup == "ms":
            return int(row["clock_hz"]) * float(found[1]) / 1000
        calls = row.whole_number("calls") or 1
        if not row["empty_reading"]:
            return float(found[1]) / calls
        empty = re.search(row["empty_reading"], lines)
        return (int(found[1]) - int(empty[1])) / calls + _RETURN_CYCLES if empty else None

    def _loop_cycles(self) -> float | None:
        if len(self.spans) <= _LOOP_TURNS + 1 or not self.clock_hz:
            return None
        elapsed_ns = self.spans[_LOOP_TURNS + 1].time_ns - self.spans[1].time_ns
        return elapsed_ns * self.clock_hz / 1e9 / _LOOP_TURNS


def recomputed_counts(
    counts: Sequence[Count], folder: Path, engine: Engine, seeds: int | None = None
) -> list[Count]:
    """Return those shipped counts whose image is in the folder, with `recomputed_cycles` noted."""
    wanted = set(map(_identity, counts))
    rows = [row for row in published_rows() if _identity(row.to_count()) in wanted]
    fresh = {
        _identity(row.to_count()): row["emulated_cycles"]
        for row in recompute(rows, folder, engine, seeds)
    }
    return [
        dataclasses.replace(count, notes={**count.notes, "recomputed_cycles": cycles})
        for count in counts
        if (cycles := fresh.get(_identity(count)))
    ]


def _identity(count: Count) -> tuple[object, ...]:
    names = (count.name, count.implementation, count.operation)
    return (count.notes.get("suite"), *names, count.conditions.wait_states)


def _image_path(row: PublishedRow, folder: Path) -> Path | None:
    path = folder / f"{row['image']}.elf"
    return path if row["image"] and path.is_file() else None


def recompute(
    rows: Sequence[PublishedRow], folder: Path, engine: Engine, seeds: int | None = None
) -> Iterator[PublishedRow]:
    """Yield each row whose image is in the folder, with the count that it gives now."""
    by_image: dict[Path, list[PublishedRow]] = {}
    for row in rows:
        if path := _image_path(row, folder):
            by_image.setdefault(path, []).append(row)
    if not by_image:
        names = list(dict.fromkeys(f"{row['image']}.elf" for row in rows if row["image"]))
        raise InputError(
            f"{folder}: holds no image of these rows; build one, and name it as in the column "
            f"`image` of timing/reference, such as {', '.join(names[:3])}"
        )
    for path, its_rows in by_image.items():
        runs = _run(path, its_rows, engine, seeds)
        for row in its_rows:
            mean = statistics.fmean(_cycles(run, row) for run in runs)
            fresh = {"emulated_cycles": _rounded(mean), "model": model_digest()}
            yield dataclasses.replace(row, cells={**row.cells, **fresh})


def _rounded(cycles: float) -> str:
    decimals = 2 if cycles < 100 else 1 if cycles < 10_000 else 0
    return f"{round(cycles, decimals):.15g}"


def _run(
    path: Path, rows: Sequence[PublishedRow], engine: Engine, seeds: int | None
) -> list[_RowsRun]:
    first, image = rows[0], load_image(path)
    functions = {row["loop"] or row["function"] for row in rows} - {""}
    stated_seeds = first.whole_number("seeds")
    runs = [
        _RowsRun(
            rows=rows,
            image=image,
            until=None,
            timeout_ns=_TIMEOUT_NS,
            port=first["console"] or "usart2",
            seed=seed,
            crystal_hz=first.whole_number("crystal_hz") or _USUAL_CRYSTAL_HZ,
            watched_functions=tuple(sorted(functions)),
        )
        for seed in range((seeds or stated_seeds) if stated_seeds else 1)
    ]
    for start in range(0, len(runs), _MACHINES_AT_ONCE):
        run_consoles(engine, runs[start : start + _MACHINES_AT_ONCE])
    return runs


def _cycles(run: _RowsRun, row: PublishedRow) -> float:
    cycles = run.cycles_of(row)
    if cycles is None:
        raise ExpectationError(
            f"{run.image.path} {run.failure}, and gave no count for {row['name']} "
            f"{row['operation']}; build it from {row['repository']} at {row['commit'][:8]}, "
            "and see what it does with `pqrig exec`"
        )
    return cycles
