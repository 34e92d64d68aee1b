"""What learning makes of negations, technical text and forms. The texts are model-written."""

from streamer.rules.syntax import format_rule
from streamer.values.document import Document
from tests.induction.stories import built, example, matches, stories, trained

OTHERS = [each for each in stories(120) if not each.answers.yes]
PLACES = ["galley", "cabin", "lavatory", "cockpit", "aisle"]


def texts_of(profile):
    return [format_rule(rule) for rule in profile.rules]


def test_a_word_counts_only_where_it_is_affirmed():
    denials = ["No smoke in the", "There was no sign of smoke in the", "We never had smoke in the"]
    examples = [example(n, f"Smoke in the {PLACES[n % 5]} {n}", True) for n in range(20)]
    examples += [example(f"n{n}", f"{denials[n % 3]} {PLACES[n % 5]}", False) for n in range(20)]
    profile = built(trained(examples + OTHERS))
    assert "AFFIRMED smoke" in texts_of(profile)
    assert profile.evidence["negated:smoke"] < 0
    probes = "Smoke in the hold", "Landed without any smoke in the hold"
    assert [matches(profile, Document("d", text)) for text in probes] == [True, False]


def test_a_word_from_technical_text_is_a_rule_only_if_most_positives_have_it():
    def rules(count):
        texts = ["see os_zeta"] * count + ["lava"] * (40 - count)
        examples = [example(n, f"{text} x{n}x", True) for n, text in enumerate(texts)]
        examples += [example(f"n{n}", f"see x{n}y", False) for n in range(40)]
        return " ".join(texts_of(built(trained(examples + OTHERS)))).replace('"', " ").split()

    assert not {"zeta", "os"} & {*rules(16)}
    assert {"zeta", "os"} & {*rules(30)}


def test_the_lines_of_a_form_carry_no_weight():
    def profile(negatives_with_form):
        form = "Kindly describe\n"
        examples = [example(n, f"{form}lava x{n}x", True) for n in range(30)]
        examples += [
            example(f"n{n}", f"{form * (n < negatives_with_form)}snow x{n}y", False)
            for n in range(20)
        ]
        return built(trained(examples))

    shared = profile(10)
    weighed = {*shared.evidence, *(c.term for rule in shared.rules for c in rule.conditions)}
    assert not {"kind", "describ", "kind describ"} & weighed
    assert profile(0).evidence["describ"] > 0
