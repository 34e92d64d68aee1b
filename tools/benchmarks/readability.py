"""The share of junk and duplicates among the ten strongest rules of Reuters' top ten topics.

The verdicts in rule_verdicts.tsv are model-labelled. A rule is *junk* if it rests on a word that a
reader would not connect with the topic or, for a rule against, with another topic. It is a
*duplicate* if a stronger rule of the ten tests the same words, in whatever form. Rules that have no
verdict yet are printed, in the file's format.
"""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from streamer.induction.examples.feed_sample import draw_sample
from streamer.induction.trainer import Trainer
from streamer.rules.syntax import format_rule
from streamer.settings import Settings
from streamer.values.answers import Answers
from streamer.values.profile import Profile
from tools import corpora
from tools.benchmarks import labelled
from tools.benchmarks.labelled import Corpus, per_label

VERDICTS = ("sound", "junk", "duplicate", "no verdict")
COUNT = 10


def profiles(corpus: Corpus) -> Iterator[tuple[str, Profile]]:
    settings, names = Settings(), corpus.names[:COUNT]
    trainer = Trainer(settings.rules)
    sample = draw_sample(map(corpora.document, corpus.train), settings.teacher.sample_size)
    trainer.set_sample((document, document) for document in sample)
    for name in names:
        examples = labelled.examples(per_label(corpus.train, [name], COUNT, seed=0))
        trainer.set_examples(replace(e, answers=Answers(frozenset([name]))) for e in examples)
        yield f"{COUNT} positives", trainer.rebuild(Profile(name))
    trainer = Trainer(settings.rules)
    trainer.put(labelled.examples(corpus.train))
    yield from (("all labels", trainer.rebuild(Profile(name))) for name in names)


def main() -> None:
    options = corpora.parser(__doc__).parse_args()
    with Path(__file__).with_name("rule_verdicts.tsv").open() as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        verdicts = {tuple(row[:-1]): row[-1] for row in rows}
    counts: dict[str, Counter[str]] = {}
    for origin, profile in profiles(labelled.load(options.data, "reuters21578")):
        for rule in sorted(profile.rules, key=lambda rule: -abs(rule.weight))[:COUNT]:
            key = origin, profile.name, "for" if rule.weight > 0 else "against", format_rule(rule)
            counts.setdefault(origin, Counter())[verdicts.get(key, "no verdict")] += 1
            if key not in verdicts:
                print(*key, sep="\t", file=sys.stderr)
    body = ([origin, *(each[verdict] for verdict in VERDICTS)] for origin, each in counts.items())
    corpora.print_table(["Learned from", *VERDICTS], body)


if __name__ == "__main__":
    main()
