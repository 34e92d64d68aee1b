"""Train the abbreviation ranker and the paper's decision tree, and write models.json."""

from pathlib import Path

import orjson

from streamer.abbreviations import forest
from tools import corpora
from tools.glossary import training
from tools.glossary.lessons import Aviation


def main() -> None:
    parser = corpora.parser(__doc__)
    shipped = Path(forest.__file__).with_name("models.json")
    parser.add_argument("--output", type=Path, default=shipped)
    arguments = parser.parse_args()
    aviation = Aviation(arguments.data)
    first = training.first_pass(arguments.data, aviation)
    rows = training.second_pass_rows(arguments.data, aviation, forest.Forest.from_json(first))
    forests = {
        "first_pass": first,
        "second_pass": training.fit_pass(rows),
        "paper_tree": training.fit_paper_tree(training.paper_rows(aviation)),
    }
    stored = orjson.dumps({"schema": forest.SCHEMA, "forests": forests})
    arguments.output.write_bytes(stored + b"\n")
    print(f"Wrote {len(stored):,} bytes to {arguments.output}.")


if __name__ == "__main__":
    main()
