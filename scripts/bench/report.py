"""A suite's results and targets, and their text."""

from __future__ import annotations

import operator
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.measure import CORES, Measurement

_RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
_HEADINGS = ("", "wall s", "ratio", "size MB", "ratio", "peak MiB", "ratio")


@dataclass(frozen=True)
class Target:
    what: str
    value: float
    relation: Literal["at least", "at most", "under"]
    limit: float

    @property
    def met(self) -> bool:
        return _RELATIONS[self.relation](self.value, self.limit)


@dataclass(frozen=True)
class Report:
    measurements: Sequence[Measurement]  # ratios are to the first
    targets: Sequence[Target]


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{CORES} cores of {model[1] if model else platform.machine()}"


def render(report: Report) -> str:
    rows = [_row(measurement, report.measurements[0]) for measurement in report.measurements]
    return "\n".join([*_align([_HEADINGS, *rows]), "", *map(_verdict, report.targets)])


def _row(row: Measurement, base: Measurement) -> tuple[str, ...]:
    return (
        row.name,
        f"{row.seconds:.3f}",
        _ratio(row.seconds, base.seconds),
        "-" if row.size is None else f"{row.size / 1e6:.1f}",
        _ratio(row.size, base.size),
        f"{row.peak_mib:.0f}",
        _ratio(row.peak_mib, base.peak_mib),
    )


def _ratio(value: float | None, base: float | None) -> str:
    return f"{value / base:.2f}x" if value and base else "-"


def _align(rows: Sequence[Sequence[str]]) -> list[str]:
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([name.ljust(name_width), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]


def _verdict(target: Target) -> str:
    verdict = "met" if target.met else "MISSED"
    return f"{verdict:<7}{target.what}: {target.value:.2f} ({target.relation} {target.limit:g})"
