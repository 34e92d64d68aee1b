import random

from hypothesis import given
from hypothesis import strategies as st

from streamer.abbreviations.glossary import Glossary
from streamer.labels.review import Candidate, CandidatePool, review_order
from streamer.rules.keywords import with_keywords
from streamer.values.document import Document
from streamer.values.profile import Profile

FIRE = with_keywords(Profile("fire"), ["smoke", "fumes"])


def pool_of(texts, size=100, characters=10**6, seed=0):
    pool = CandidatePool(size, characters, random.Random(seed))
    pool.use(FIRE, Glossary())
    pool.add(Candidate(Document(id, text)) for id, text in texts.items())
    return pool


def ranked(pool, limit):
    return [candidate.document.id for candidate, reason in pool.queue(limit) if reason != "random"]


def test_the_most_uncertain_are_mixed_with_a_random_sample():
    scores = {f"sure-{n}": None for n in range(100)} | {"a": 0.72, "b": 0.6, "c": 0.95, "d": 0.1}
    orders = [review_order(scores, 0.7, 6, random.Random(seed)) for seed in (1, 2)]
    for order in orders:
        assert [id for id, reason in order if reason == "uncertain"] == ["a", "b", "c", "d"]
        assert [reason for _, reason in order[2::3]] == ["random", "random"]
    assert orders[0] != orders[1]


@given(st.dictionaries(st.text(max_size=2), st.none() | st.floats(0, 1)), st.integers(1, 20))
def test_the_queue_is_full_and_has_no_repeats(scores, limit):
    order = review_order(scores, 0.5, limit, random.Random(0))
    assert len(dict(order)) == len(order) == min(limit, len(scores))


def test_the_highest_scores_come_first_while_positives_are_sought():
    scores = {"near": 0.51, "best": 0.99, "low": 0.2, "good": 0.8}
    order = review_order(scores, 0.5, 4, random.Random(0), seeking=True, every=5)
    assert order == [
        ("best", "likely"),
        ("good", "likely"),
        ("near", "likely"),
        ("low", "uncertain"),
    ]


def test_near_duplicates_are_passed_over_also_once_one_is_answered():
    report = "smoke and fumes filled the aft galley after takeoff, so we returned"
    texts = {"a": f"{report} 1", "b": f"{report.upper()} at once 2", "c": "the oven gave off smoke"}
    pool = pool_of(texts)
    assert ranked(pool, 2) == ["a", "c"]
    pool.mark_answered(["a"])
    assert ranked(pool, 2) == ["c"]
    assert len(pool.queue(2)) == 2


def test_a_bounded_pool_keeps_the_best_and_draws_uniformly():
    texts = {f"d{n}": "smoke" if n % 10 == 0 else "delay" for n in range(200)}
    drawn = []
    for seed in range(200):
        pool = pool_of(texts | {"best": "smoke and fumes"}, size=20, seed=seed)
        assert len(pool.candidates) <= 21
        assert "best" in pool.candidates
        drawn += [c.document.text for c, reason in pool.queue(5) if reason == "random"]
    # Half of the pool holds the keyword, and a tenth of the documents.
    assert 0.06 < drawn.count("smoke") / len(drawn) < 0.15
    assert len(pool_of(texts, characters=50).candidates) <= 11


def test_the_later_record_of_a_document_is_the_one_offered():
    pool = pool_of({})
    pool.add(
        [Candidate(Document("d", "edited"), arrived=2), Candidate(Document("d", "old"), arrived=1)]
    )
    assert [candidate.document.text for candidate, _ in pool.queue(5)] == ["edited"]


def test_a_third_are_random_at_any_limit():
    scores, rng = {str(n): n / 100 for n in range(100)}, random.Random(0)
    for limit in (1, 2, 4):
        reasons = [why for _ in range(600) for _, why in review_order(scores, 0.5, limit, rng)]
        assert 0.28 < reasons.count("random") / len(reasons) < 0.39
