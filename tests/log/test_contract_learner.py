"""What holds of the learner's place and journal on every log."""

import pytest

from streamer.errors import BadSettings, Fenced
from streamer.log.interface import behind
from streamer.log.open import open_log
from tests.log.reading import PATIENCE, numbered, numbers, read_all


@pytest.fixture
def log(log_settings, prepared):
    return prepared(log_settings)


def test_one_candidate_leads_and_the_next_takes_over(log, log_settings, keep):
    assert not log.has_learner()
    first = keep(log.candidacy())
    assert first.leads(PATIENCE)
    assert log.has_learner()
    second = keep(keep(open_log(log_settings)).candidacy())
    assert not second.leads(1.5)
    assert first.leads(PATIENCE)
    with pytest.raises(Fenced):
        second.journal()
    first.close()
    assert second.leads(PATIENCE)
    second.close()
    assert not log.has_learner()


def test_a_successor_fences_the_journal_before_it(log, log_settings, keep):
    state = log_settings.state_topic
    first = keep(log.candidacy())
    assert first.leads(PATIENCE)
    old = keep(first.journal())
    old.write(numbered(state, 2), {})
    first.close()
    second = keep(log.candidacy())
    assert second.leads(PATIENCE)
    new = keep(second.journal())
    assert numbers(read_all(log, state)) == [0, 1]
    with pytest.raises(Fenced):
        old.write(numbered(state, 1, first=99), {})
    new.write(numbered(state, 1, first=2), {})
    assert numbers(read_all(log, state)) == [0, 1, 2]


def test_a_journal_write_is_below_the_ends_as_soon_as_it_returns(log, log_settings, keep):
    topics = [log_settings.state_topic, log_settings.models_topic]
    candidacy = keep(log.candidacy())
    assert candidacy.leads(PATIENCE)
    journal = keep(candidacy.journal())
    other = keep(open_log(log_settings))
    reader = keep(other.reader(topics, {}))
    for number in range(25):
        journal.write([m for topic in topics for m in numbered(topic, 1, number)], {})
        ends, records = other.ends(topics), []
        while behind(reader.positions(), ends):
            records += reader.poll(10, 0.1)
        assert numbers(records) == [number, number]


def test_a_refused_journal_write_leaves_nothing(log, log_settings, keep):
    state = log_settings.state_topic
    candidacy = keep(log.candidacy())
    assert candidacy.leads(PATIENCE)
    with pytest.raises(BadSettings):
        keep(candidacy.journal()).write(numbered(state, 3) + numbered("nowhere", 1), {})
    keep(candidacy.journal()).write(numbered(state, 1, first=7), {})
    assert numbers(read_all(log, state)) == [7]
