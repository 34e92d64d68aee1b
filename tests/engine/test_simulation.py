"""Seeded labels and commands, among late jobs and crashes: what a person decided always holds.

Set SIMULATION_RUNS for more runs.
"""

import os
import random
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

from streamer import Model, Settings
from streamer.engine import worker
from streamer.engine.state import examples
from streamer.rules.export import export_profiles
from streamer.rules.syntax import format_rule, parse_rule
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.profile import Rule
from tests.engine.simulation import Simulation, WordTrainer

RUNS = int(os.environ.get("SIMULATION_RUNS", "240"))
TOPICS = {"fire": ["smoke", "flame"], "bird": ["gull", "hawk"], "ice": ["frost", "sleet"]}
WORDS = [word for words in TOPICS.values() for word in words]
TEXTS = [f"{word} {place}" for word in WORDS[::2] for place in ("wing", "tail")]
AUTHORS = ["ana", "ben", "cy"]


@dataclass
class Decisions:
    pinned: dict = field(default_factory=dict)
    disabled: dict = field(default_factory=dict)
    banned: set = field(default_factory=set)
    threshold: float | None = None


def words_of(profile):
    return {format_rule(rule) for rule in profile.rules if rule not in profile.controls.pinned}


class Run:
    """Profiles are known here by their topic, which stays the same when they are renamed."""

    def __init__(self, seed, with_model, has_real_trainer=False):
        self.random, self.has_real_trainer = random.Random(seed), has_real_trainer
        settings = Settings(learner={"workers": 1 + seed % 2}, teacher={"encoder": "none"})
        self.daemon = Simulation(settings, self.random)
        self.model = Model(settings) if with_model else None
        self.names = {topic: [topic] for topic in TOPICS}
        self.decisions = {topic: Decisions() for topic in TOPICS}
        self.retired, self.frozen, self.paused = set(), set(), False
        self.installed = set()
        """Those whose rules a person put in place."""
        self.saved = {topic: [] for topic in TOPICS}
        self.labels = []
        """(text, author, whether a machine gave it, answers by topic), oldest first."""
        for topic in TOPICS:
            self.ask("create_profile", profile=topic)
        for topic, words in TOPICS.items():
            for word in words:
                self.label(id=word, text=word, labels=[topic])
        if seed % 8 == 0:
            documents = [{"id": n, "text": f"{WORDS[n % 6]} {n}"} for n in range(100)]
            self.ask("add_unlabelled", documents=documents)

    def name(self, topic):
        return self.names[topic][-1]

    def profile(self, topic):
        return self.daemon.snapshot.profiles[self.name(topic)]

    def ask(self, command, **fields):
        if self.model:
            self.model.command({"command": command, **fields})
        return self.daemon.ask(command, **fields)

    def edit(self, command, topic, **fields):
        return self.ask(command, profile=self.name(topic), **fields)

    def label(self, **message):
        if self.model:
            self.model.learn([message])
        self.daemon.label(**message)

    def send(self, answers, by=None, **answer):
        text, by = self.random.choice(TEXTS), by or self.random.choice(AUTHORS)
        is_machine = self.random.random() < 0.2
        self.label(id=text, text=text, by=by, machine=is_machine, **answer)
        if not (is_machine and any(each[0] == text and each[3] is None for each in self.labels)):
            self.labels.append((text, by, is_machine, answers))

    # Actions. Each takes a topic, which not all of them need.

    def answer(self, topic):
        match = self.random.choice([True, True, False, None])
        self.send({topic: match}, profile=self.random.choice(self.names[topic]), match=match)

    def label_fully(self, topic):
        name = self.random.choice([*self.names[topic], self.name(topic).upper()])
        self.send({each: each == topic for each in TOPICS}, labels=[name])

    def forget(self, topic):
        text = self.random.choice(TEXTS)
        self.label(id=text, labels=None)
        self.labels = [each for each in self.labels if each[0] != text] + [(text, None, 0, None)]

    def retract(self, topic, by=None):
        only = not by and self.random.random() < 0.5
        by = by or self.random.choice(AUTHORS)
        self.ask("retract", by=by, profile=self.name(topic) if only else None)
        for _, author, _, answers in self.labels:
            for each in ([topic] if only else TOPICS) if author == by else ():
                answers.pop(each, None)

    def label_and_undo(self, topic):
        self.send({each: each == topic for each in TOPICS}, "dee", labels=[self.name(topic)])
        self.retract(topic, "dee")

    def add_rule(self, topic):
        text, weight = f"{self.random.choice(WORDS)} AND x", self.random.choice([-7, 3, 9])
        self.edit("add_rule", topic, text=text, weight=weight)
        self.decisions[topic].pinned[text] = weight
        self.decisions[topic].disabled.pop(text, None)

    def disable_or_release(self, topic):
        decided = self.decisions[topic]
        if texts := sorted(decided.pinned | decided.disabled):
            text = self.random.choice(texts)
            is_pinned, id = text in decided.pinned, Rule(parse_rule(text), 0).id
            self.edit("mark_rule", topic, rule=id, mark="disable" if is_pinned else "release")
            source, target = (decided.pinned, decided.disabled)[:: 1 if is_pinned else -1]
            target[text] = source.pop(text)

    def ban_or_allow(self, topic):
        word = TOPICS[topic][0]
        self.decisions[topic].banned ^= {word}
        self.edit("ban_term", topic, term=word, banned=word in self.decisions[topic].banned)

    def set_threshold(self, topic):
        self.decisions[topic].threshold = self.random.choice([0.3, 0.8])
        self.edit("set_options", topic, threshold=self.decisions[topic].threshold)

    def retire_or_revive(self, topic):
        self.retired ^= {topic}
        self.edit("set_options", topic, retired=topic in self.retired)

    def freeze_or_unfreeze(self, topic):
        if not self.paused:
            self.frozen ^= {topic}
            self.edit("freeze", topic, frozen=topic in self.frozen)

    def pause_or_resume(self, topic):
        self.paused = not self.paused
        self.ask("freeze" if self.paused else "resume")

    def rename(self, topic):
        new = f"{topic} {len(self.names[topic])}"
        self.edit("rename_profile", topic, to=new)
        self.names[topic].append(new)

    def roll_back(self, topic):
        if self.saved[topic] and not self.model:
            profile, decisions = self.random.choice(self.saved[topic])
            self.edit("roll_back", topic, version=profile.version)
            assert words_of(self.profile(topic)) == words_of(profile)
            assert self.profile(topic).evidence == profile.evidence
            self.decisions[topic] = deepcopy(decisions)
            self.frozen.add(topic)
            self.installed.add(topic)

    def import_edited(self, topic):
        self.settle(topic)
        export, freeze = export_profiles([self.profile(topic)]), self.random.random() < 0.5
        export["profiles"][0]["threshold"] = self.decisions[topic].threshold = 0.65
        self.ask("import_profiles", export=export, freeze=freeze)
        (self.frozen.add if freeze else self.frozen.discard)(topic)
        self.installed.add(topic)

    def dry_run(self, topic):
        others = [self.name(each) for each in TOPICS]
        command, fields = self.random.choice(
            [
                ("delete_profile", {"profile": self.name(topic)}),
                ("merge_profiles", {"profiles": others, "into": "all"}),
                ("set_group", {"name": "queue", "all": True}),
                ("retract", {"profile": self.name(topic)}),
                ("freeze", {}),
            ]
        )
        assert "warnings" in self.ask(command, dry_run=True, **fields)

    def settle(self, topic=None):
        self.ask("settle", taught=True)
        for each in TOPICS:
            self.check_decisions(each, self.profile(each))
            self.saved[each].append((self.profile(each), deepcopy(self.decisions[each])))
        self.check_answers(self.daemon.snapshot)

    ACTIONS = (
        *[answer, answer, answer, label_fully, label_fully, forget, retract, label_and_undo],
        *[add_rule, add_rule, disable_or_release, ban_or_allow, set_threshold, retire_or_revive],
        *[freeze_or_unfreeze, pause_or_resume, rename, roll_back, import_edited, dry_run, settle],
    )

    def act(self):
        action, topic = self.random.choice(self.ACTIONS), self.random.choice(list(TOPICS))
        print(action.__name__, topic)
        before = {each: self.profile(each) for each in TOPICS}
        action(self, topic)
        for _ in range(self.random.randrange(3)):
            self.daemon.step()
        for each in TOPICS.keys() - {topic}:
            if before[each].controls.frozen and self.profile(each).controls.frozen:
                assert words_of(self.profile(each)) == words_of(before[each])

    def standing(self, with_machines):
        """People's labels come after machines', whenever they were sent."""
        ordered = sorted(self.labels, key=lambda label: not label[2])
        given = [each for each in ordered if with_machines or not each[2]]
        return {(text, t): a for text, _, _, answers in given for t, a in (answers or {}).items()}

    def check_decisions(self, topic, profile):
        decided, controls = self.decisions[topic], profile.controls
        in_force = {format_rule(rule): rule.weight for rule in profile.rules}
        assert {format_rule(rule): rule.weight for rule in controls.pinned} == decided.pinned
        assert decided.pinned.items() <= in_force.items()
        assert set(map(format_rule, controls.disabled)) == decided.disabled.keys()
        assert not decided.disabled.keys() & in_force.keys()
        assert not [word for word in decided.banned if word in " ".join(words_of(profile))]
        assert controls.threshold == decided.threshold
        assert decided.threshold in (None, profile.threshold)
        assert controls.retired == (topic in self.retired)
        assert controls.frozen == (self.paused or topic in self.frozen)
        if not (controls.frozen or controls.retired or topic in self.installed):
            yes = [text for (text, t), a in self.standing(True).items() if a and t == topic]
            assert profile.positives == len(yes) + len(TOPICS[topic])
            words = {*TOPICS[topic], *" ".join(yes).split()} - decided.banned
            assert self.has_real_trainer or words_of(profile) == words

    def check_answers(self, snapshot):
        standing = self.standing(with_machines=False)
        for text in TEXTS:
            served = snapshot.answered.get(Document("new", text)) or Answers()
            for topic in TOPICS:
                given = served.given(snapshot.profiles[self.name(topic)])
                assert given == standing.get((text, topic)), (text, topic)

    def check_model_agrees(self):
        self.ask("freeze", frozen=False)
        for topic in TOPICS:
            self.edit("set_options", topic, retired=False)
        self.ask("rebuild")
        self.ask("settle")
        fields = "bias", "threshold", "rules", "controls", "positives", "negatives", "evidence"
        exports = export_profiles(self.daemon.snapshot.profiles.values()), self.model.export_rules()
        ours, theirs = ([[p.get(name) for name in fields] for p in e["profiles"]] for e in exports)
        assert ours == theirs
        self.check_answers(self.model._learner.snapshot)


def simulate(seed, actions, **options):
    print("seed", seed)
    run = Run(seed, **options)
    for _ in range(actions):
        run.act()
    run.settle()
    if run.model:
        run.check_model_agrees()


@pytest.mark.parametrize("part", range(3))
def test_decisions_hold_and_no_label_is_lost_or_left_in_the_rules(part, monkeypatch):
    monkeypatch.setattr(worker, "Trainer", WordTrainer)
    monkeypatch.setattr(examples, "RENAMED_PER_STEP", 1)
    for seed in range(part, RUNS, 3):
        simulate(seed, 15, with_model=seed % 7 == 0)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_same_with_real_induction(seed):
    simulate(seed, 25, with_model=bool(seed), has_real_trainer=True)
