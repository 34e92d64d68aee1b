"""Run streamer and its peers in turn, and print medians, their range and ratios."""

import importlib
import os
import tempfile
from pathlib import Path

from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import print_rows

BENCHMARKS = [
    "scoring",
    "induction",
    "kafka",
    "exactly_once",
    "feed",
    "latency",
    "label_latency",
    "growth",
    "costs",
    "footprint",
    "memory",
    "many_labels",
    "console",
    "worst_case",
]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--cache", type=Path, help="keep the learned state here, for the next run")
    parser.add_argument("--rounds", type=int, default=5, help="measurements of each figure")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    # Before any benchmark imports numpy: every figure is for one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.data, options.cache or Path(scratch), options.rounds)
        bench.cache.mkdir(parents=True, exist_ok=True)
        for name in options.names or BENCHMARKS:
            print_rows(importlib.import_module(f"tools.benchmarks.speed.{name}").rows(bench))


if __name__ == "__main__":
    main()
