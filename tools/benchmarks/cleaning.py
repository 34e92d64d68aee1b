"""What markup, signatures and quotes cost a model that was trained on plain Banking77.

python -m tools.benchmarks.cleaning --data DIR [--rules FILE] [--held-out N]
"""

import json
import random
from pathlib import Path
from statistics import mean

from streamer import Model, Settings
from tools import corpora
from tools.benchmarks.mail_styles import RARER_STYLES, STYLES

STEPS = {"`[]`": [], "Default": ["html", "replies"], "All steps": ["html", "quotes", "signature"]}


def top_1(model, texts, labels):
    best = [max(s["scores"], key=s["scores"].get) for s in model.score_many(texts)]
    return mean(name == label for name, label in zip(best, labels, strict=True))


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--rules", type=Path, help="keep the learned rules here, for later runs")
    parser.add_argument("--held-out", type=int, help="measure on this many training texts instead")
    options = parser.parse_args()
    train = corpora.rows(options.data, "banking77/train")
    if options.held_out:
        train, test = train[options.held_out :], train[: options.held_out]
    else:
        test = corpora.rows(options.data, "banking77/test")
    plain, *cleaning = models = [
        Model(Settings(scoring={"floor": 0}, input={"clean": steps})) for steps in STEPS.values()
    ]
    if options.rules and options.rules.exists():
        plain.import_rules(json.loads(options.rules.read_text()))
    else:
        plain.learn(train)
    if options.rules:
        options.rules.write_text(json.dumps(plain.export_rules()))
    for model in cleaning:
        model.import_rules(plain.export_rules())

    labels, generator = [row["labels"][0] for row in test], random.Random(0)

    def row(kind, styles):
        figures = []
        for style in styles:
            texts = [style(row["text"], generator.choice(train)["text"], generator) for row in test]
            figures.append([top_1(model, texts, labels) for model in models])
        cells = (f"{mean(each):.2f} / {min(each):.2f}" for each in zip(*figures, strict=True))
        return kind, *(cell.replace("0.", ".") for cell in cells)

    rows = [row("Nothing", [lambda text, *_: text])]
    rows += [row(kind, (STYLES[kind] | RARER_STYLES.get(kind, {})).values()) for kind in STYLES]
    corpora.print_table(["Added", *STEPS], rows)


if __name__ == "__main__":
    main()
