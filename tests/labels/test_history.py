import orjson
from hypothesis import given
from hypothesis import strategies as st

from streamer.labels.history import SUPERSEDED_KEPT, LabelEvent, LabelHistory
from streamer.values.answers import Answers
from streamer.values.document import Document

NAMES = st.sampled_from(["a", "b", "c"])


def event(at, labels=None, profile=None, match=None, by=None, offset=0):
    return LabelEvent(at, 0, offset, labels, profile, match, by)


def history(*events):
    known = LabelHistory("d")
    for one in events:
        known = known.add(one, Document("d", f"text of {one.by}"))
    return known


@st.composite
def events(draw):
    meanings = st.fixed_dictionaries(
        {"labels": st.none() | st.sets(NAMES).map(sorted).map(tuple)}
    ) | st.fixed_dictionaries({"profile": NAMES, "match": st.none() | st.booleans()})
    drawn = draw(
        st.lists(st.tuples(st.integers(0, 5), meanings, st.sampled_from("xy")), max_size=8)
    )
    return [event(at, by=by, offset=n, **meaning) for n, (at, meaning, by) in enumerate(drawn)]


def test_a_full_label_is_no_for_every_other_profile_and_replaces_earlier_answers():
    answers = history(event(1, profile="a", match=True), event(2, labels=("b",))).answers
    assert [answers.of(name) for name in ("a", "b", "later")] == [False, True, False]


def test_a_single_answer_says_nothing_of_other_profiles():
    assert history(event(1, profile="a", match=False)).answers == Answers(no=frozenset("a"))


def test_one_answer_of_a_full_label_can_be_forgotten():
    answers = history(event(1, labels=("a", "b")), event(2, profile="a")).answers
    assert [answers.of(name) for name in "abc"] == [None, True, False]


def test_forgetting_drops_the_text_and_beats_an_older_label_that_comes_later():
    forgotten = history(event(1, labels=("a",)), event(3), event(2, labels=("b",)))
    assert not forgotten.answers
    assert forgotten.texts == {}


@given(events(), st.randoms(use_true_random=False))
def test_the_order_of_arrival_does_not_matter(labels, random):
    assert history(*labels) == history(*random.sample(labels, len(labels)))


@given(events())
def test_a_repeated_label_changes_nothing(labels):
    assert history(*labels, *labels) == history(*labels)


@given(events())
def test_saved_and_loaded_is_equal(labels):
    known = history(*labels)
    assert LabelHistory.from_json("d", orjson.loads(orjson.dumps(known.to_json()))) == known


@given(events())
def test_retracted_labels_are_as_if_never_sent(labels):
    kept = [one for one in labels if one.by != "x" or one.forgets_document]
    assert history(*labels).without(lambda one: one.by == "x") == history(*kept)


def test_a_label_by_id_keeps_the_text_that_a_retracted_label_brought():
    known = history(event(1, labels=("a",), by="x")).add(event(2, labels=("b",), by="y"), None)
    assert known.without(lambda one: one.by == "x").document == Document("d", "text of x")


def test_overruled_labels_are_bounded_and_standing_ones_are_all_kept():
    standing = [event(n, profile=f"p{n}", match=True) for n in range(50)]
    flips = [event(100 + n, profile="a", match=bool(n % 2)) for n in range(100)]
    known = history(*standing, *flips)
    assert len(known.events) == 51 + SUPERSEDED_KEPT
    assert len(known.answers.yes) == 51


def answers_by_text(known):
    return {part.document.text: part.answers for part in known.by_text()}


def test_an_answer_stays_with_the_text_that_it_was_given_for():
    known = history(event(1, labels=("a",), by="x"), event(2, profile="b", match=True, by="y"))
    assert answers_by_text(known) == {
        "text of y": Answers(frozenset("b")),
        "text of x": Answers(frozenset("a"), complete=True),
    }
    relabelled = known.add(event(3, labels=("c",)), None)
    assert answers_by_text(relabelled) == {"text of y": Answers(frozenset("c"), complete=True)}


def test_a_machine_never_overrules_a_person_whichever_came_later():
    for at in (1, 3):
        machine = event(at, labels=("a", "b"))._replace(machine=True)
        known = history(event(2, profile="a", match=False), machine)
        assert [known.answers.of(name) for name in "abc"] == [False, True, False]
        assert known.of_people().answers == Answers(no=frozenset("a"))
