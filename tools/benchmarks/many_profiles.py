"""CPU seconds to learn many profiles with five labels each, to calibrate them, and to teach them.

The texts are Banking77's, each with three made-up words of its class.
"""

import random
import time
from collections.abc import Iterator
from statistics import fmean

from streamer import Model, Settings
from tools import corpora

PARTS = ("learn", "group", "teach")
_SHORT_RUNS = 3


def costs(texts: list[str], size: int, parts: list[str]) -> Iterator[float]:
    chance = random.Random(0)

    def text(number: int) -> str:
        own = (f"kind{number}word{chance.randrange(5)}" for _ in range(3))
        return " ".join((chance.choice(texts), *own))

    labels = [{"text": text(n % size), "labels": [f"p{n % size}"]} for n in range(5 * size)]
    feed = [text(n % size) for n in range(5000)]
    model = Model(Settings(teacher={"encoder": "none"}))
    steps = {
        "learn": lambda: model.learn(labels),
        "group": lambda: model.set_group("queue", all=True, precision=0.9),
        "teach": lambda: ("group" in parts and model.remove_group("queue"), model.learn([], feed)),
    }
    for part in parts:
        began = time.process_time()
        steps[part]()
        yield time.process_time() - began


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--profiles", type=int, default=100, help="and ten times as many")
    parser.add_argument("--also", nargs="*", default=PARTS[1:], choices=PARTS[1:])
    options = parser.parse_args()
    texts = [row["text"] for row in corpora.rows(options.data, "banking77/train")]
    parts, sizes = [PARTS[0], *options.also], (options.profiles, 10 * options.profiles)
    list(costs(texts, 2, parts[:1]))  # Imports are no part of either figure.
    # A machine's speed drifts, so the short run is repeated on both sides of the long one.
    short = [sizes[0]] * _SHORT_RUNS
    runs = [list(costs(texts, size, parts)) for size in (*short, sizes[1], *short)]
    many = runs.pop(_SHORT_RUNS)
    few = map(fmean, zip(*runs, strict=True))
    rows = zip(parts, few, many, strict=True)
    body = ([part, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}"] for part, a, b in rows)
    corpora.print_table(["CPU seconds", *(f"{n:,} profiles" for n in sizes), "Ratio"], body)


if __name__ == "__main__":
    main()
