"""Learned rules are worth reading."""

from dataclasses import replace

from streamer.rules.syntax import format_rule
from streamer.values.document import Document
from tests.induction.stories import built, example, matches, stories, trained

OTHERS = [each for each in stories(120) if not each.answers.yes]


def rules_for(examples):
    rules = built(trained(examples + OTHERS)).rules
    return [format_rule(rule) for rule in rules if rule.weight > 0]


def test_function_words_and_numbers_need_much_evidence():
    def positives(count):
        return [example(n, f"through the 3 lava{'x' * n}", True) for n in range(count)]

    assert all(rule.startswith("lava") for rule in rules_for(positives(3)))
    assert any(not rule.startswith("lava") for rule in rules_for(positives(30)))


def test_variants_of_a_word_are_one_rule():
    examples = [example(n, "struck the struck", True, title="struck") for n in range(20)]
    assert sum("struck" in rule for rule in rules_for(examples)) == 1


def test_an_abbreviation_is_left_to_its_expansion():
    short = [replace(example(n, "eng", True), expanded=Document("", "engine")) for n in range(20)]
    assert rules_for([*short, example("x", "engine", True)]) == ["engine"]


def test_fields_and_numeric_comparisons_are_learned():
    def ticket(n, plan, amount):
        fields = ("plan", plan), ("amount", float(amount))
        each = example(n, "help", plan == "enterprise" and amount >= 100)
        document = replace(each.document, fields=fields)
        return replace(each, document=document, expanded=document)

    tickets = [ticket(n, ("free", "enterprise")[n % 2], 7 * n % 230) for n in range(400)]
    profile = built(trained(tickets))
    assert any("plan = " in format_rule(rule) for rule in profile.rules)
    assert any("100" in format_rule(rule) for rule in profile.rules)
    probes = ticket(0, "enterprise", 900), ticket(0, "enterprise", 20), ticket(0, "free", 900)
    assert [matches(profile, each.document) for each in probes] == [True, False, False]


def test_with_many_positives_a_function_word_may_change_a_words_sense():
    def rows(text, match, count):
        return [example(f"{text} {n}", text, match) for n in range(count)]

    examples = rows("card working", True, 60) + rows("card not working", False, 20)
    profile = built(trained(examples + rows("not here", True, 20) + OTHERS))
    texts = ("card working", "card not working", "not here")
    assert [bool(matches(profile, Document("", text))) for text in texts] == [True, False, True]
