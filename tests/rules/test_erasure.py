from streamer.rules.edits import apply_edit
from streamer.rules.erasure import erased_profile
from streamer.rules.export import profile_to_json
from streamer.rules.freezing import frozen
from streamer.rules.syntax import parse_rule
from streamer.values.edits import BanTerm
from streamer.values.evidence import WordEvidence
from streamer.values.meaning import KnownExample, Meaning
from streamer.values.profile import Profile, Rule


def test_an_erased_word_goes_from_the_rules_that_a_ban_withholds():
    rules = tuple(Rule(parse_rule(text), 2) for text in ("refund AND quorval", "refund AND late"))
    profile = frozen(Profile("p", rules=rules, features=("refund",)))
    banned = apply_edit(profile, BanTerm(profile="p", term="refund"))
    erased = erased_profile(banned, (), {"quorval"}, lambda text: False)
    assert "quorval" not in str(profile_to_json(erased))
    assert apply_edit(erased, BanTerm(profile="p", term="refund", banned=False)).rules == rules[1:]


def test_an_erased_document_is_no_longer_an_example_of_a_meaning():
    examples = tuple(KnownExample(id=id, match=True, vector="7f") for id in ("gone", "kept"))
    meaning = Meaning(
        encoder="e", digest="d", band=1, intercept=0, slope=1, weights=(1,), examples=examples
    )
    profile = Profile("p", evidence=WordEvidence({"late": 1}, meaning=meaning))
    evidence = erased_profile(profile, {"gone"}, (), lambda text: False).evidence
    assert (dict(evidence), evidence.meaning.examples) == ({"late": 1}, examples[1:])
