"""Runs the named suites, or all. Exits with 1 on a missed target, 2 if it could not measure."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from bench import suites
from bench.chart import render_chart
from bench.report import describe_machine, render
from support.process import CommandError, UnavailableError

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of: {', '.join(SUITES)}")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="default: %(default)s")
    parser.add_argument("--charts", type=Path, metavar="DIR", help="draw DIR/SUITE.svg")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"no suite named {unknown[0]}; choose from: {', '.join(SUITES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def run_suite(name: str, runs: int, charts: Path | None) -> bool:
    suite = importlib.import_module(f"{suites.__name__}.{name}")
    with tempfile.TemporaryDirectory(prefix="envpack-bench-") as scratch:
        report = suite.run(Path(scratch), runs)
    title = suite.__doc__.splitlines()[0]
    if charts and any(measurement.size for measurement in report.measurements):
        chart = render_chart(f"{title}; {describe_machine()}", report.measurements)
        (charts / f"{name}.svg").write_text(chart)
    print(f"\n{name}: {title}\n\n{render(report)}", flush=True)
    return all(target.met for target in report.targets)


def main() -> int:
    arguments = parse_arguments()
    print(f"{describe_machine()}; medians of {arguments.runs} run(s)", flush=True)
    try:
        met = [
            run_suite(name, arguments.runs, arguments.charts) for name in arguments.suites or SUITES
        ]
    except (CommandError, FileNotFoundError, UnavailableError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
