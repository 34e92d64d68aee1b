import json
from dataclasses import replace

import pytest

from streamer.abbreviations.glossary import Glossary
from streamer.discovery.sample import take_sample
from streamer.discovery.subjects import discover
from streamer.rules.keywords import with_keywords
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.profile import Profile
from tests.discovery.feeds import DAY, START, STEADY, WORDS, reports, steady, with_new_subject


def scorer(**keywords):
    profiles = [with_keywords(Profile(name), words) for name, words in keywords.items()]
    return Scorer(profiles, Glossary(), Settings().scoring)


def found(documents, profiles=None, size=20_000, encoder="none", **options):
    return discover(
        take_sample(documents, size),
        profiles or scorer(),
        Settings(teacher={"encoder": encoder}),
        **options,
    )


def kinds(topic):
    return {id.split("-")[0] for id in topic["ids"]}


def emerging(documents, **options):
    return [kinds(t) for t in found(documents, **options)["topics"] if t["emerging"]]


def test_each_subject_is_found_whole_and_its_keywords_find_it_again():
    documents = steady()
    result = found(documents)
    assert sorted(sorted(kinds(topic)) for topic in result["topics"]) == [[n] for n in STEADY]
    for topic in result["topics"]:
        scores = scorer(made=topic["keywords"]).score(documents)
        matches = {score["id"] for score in scores if score["labels"]}
        assert matches <= set(topic["ids"])
        assert len(matches) > 0.9 * topic["size"]
        assert (topic["size"], topic["share"], sum(topic["counts"])) == (200, 0.3333, 200)
        assert {each["id"] for each in topic["typical"]} < set(topic["ids"])
    assert len(result["periods"]) == 22
    assert found(documents[::-1]) == result


def test_a_small_new_subject_emerges_and_comes_first():
    first, *others = found(with_new_subject())["topics"]
    assert (first["emerging"], kinds(first), first["size"]) == (True, {"battery"}, 15)
    assert (first["rise"]["recent"], first["rise"]["expected"]) == (15, 0)
    assert set(first["name"].replace(",", "").split()) <= set(WORDS["battery"].split())
    assert not any(topic["emerging"] for topic in others)


def test_a_known_subject_emerges_when_it_is_far_above_its_past():
    documents = steady() + reports("battery", 30, range(21)) + reports("battery", 30, [21])
    assert emerging(documents) == [{"battery"}]


@pytest.mark.parametrize("seed", range(1, 6))
def test_a_steady_feed_raises_no_alarm(seed):
    assert emerging(steady(seed)) == []


def test_a_subject_of_every_monday_is_not_emerging():
    assert emerging(steady() + reports("battery", 100, [0, 7, 14, 21])) == []
    assert emerging(steady() + reports("battery", 100, [1, 9, 17, 21])) == [{"battery"}]


def test_a_subject_does_not_emerge_because_the_others_stop():
    others = [d for subject in STEADY for d in reports(subject, 300, range(21))]
    assert emerging(others + reports("battery", 300, range(22))) == []


def test_copies_of_one_text_are_a_subject_but_no_alarm():
    text = "Win a free cruise to the islands, claim your prize with code {} now, {}"
    names = (f"{a}{b}x" for a in "abcdefgh" for b in "abcdefgh")
    time = START + 21 * DAY + DAY // 2
    copies = [Document(f"spam-{n}", text.format(n, x), time=time) for n, x in enumerate(names)]
    topics = found(steady() + copies)["topics"]
    assert [topic["size"] for topic in topics if kinds(topic) == {"spam"}] == [64]
    assert not any(topic["emerging"] for topic in topics)


def test_a_wrong_date_moves_neither_the_last_day_nor_the_chart():
    wrong = [
        Document("login-never", "password locked", time=253402300799999999),
        Document("login-zero", "token expired", time=0),
    ]
    assert emerging(with_new_subject() + wrong) == [{"battery"}]
    assert len(found(with_new_subject() + wrong)["periods"]) == 22


def test_a_sample_keeps_every_recent_document():
    result = found(with_new_subject(), size=300)
    assert (result["documents"], result["topics"][0]["size"]) == (300, 15)
    assert "sample of the 615" in result["notes"][0]


def test_matched_documents_are_left_out_and_their_rise_is_a_surge():
    profiles = scorer(fire=WORDS["battery"].split(), money=WORDS["billing"].split())
    result = found(with_new_subject(), profiles)
    assert set().union(*map(kinds, result["topics"])) == {"login", "shipping"}
    assert [(each["profile"], each["recent"]) for each in result["surges"]] == [("fire", 15)]
    assert emerging(with_new_subject(), profiles=profiles, everything=True) == [{"battery"}]


def test_a_dismissal_holds_on_other_documents_and_hides_nothing_else():
    [billing] = [t for t in found(steady())["topics"] if kinds(t) == {"billing"}]
    later = steady(seed=7) + reports("battery", 15, [21])
    topics = found(later, dismissed=[billing["keywords"]])["topics"]
    assert set().union(*map(kinds, topics)) == {"login", "shipping", "battery"}


def test_without_times_nothing_emerges_and_a_note_says_why():
    result = found([replace(document, time=None) for document in with_new_subject()])
    assert [topic["emerging"] for topic in result["topics"]] == [False] * 4
    assert "No document has a time" in result["notes"][0]


@pytest.mark.parametrize(
    "texts",
    [[], [""], ["", "", "", ""], ["1", "2", "3"], ["the a", "of", "and the"], ["a b"] * 30,
     ["red fox", "blue fox", "green fox"], ["red", "blue", "green", "red car"]],
)  # fmt: skip
def test_a_feed_with_next_to_nothing_in_it_is_no_error(texts):
    result = found([Document(str(n), text, time=START) for n, text in enumerate(texts)])
    assert result["grouped"] == len(texts)
    assert json.dumps(result, allow_nan=False)
