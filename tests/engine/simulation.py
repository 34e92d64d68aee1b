"""Runs the engine as a daemon would, but with a seeded clock, log, workers and crashes."""

from dataclasses import replace

import numpy as np
import orjson

from streamer.engine.engine import Engine
from streamer.engine.scheduling.jobs import Outcome
from streamer.engine.storage import MemoryStorage
from streamer.engine.worker import WorkerState
from streamer.errors import BadInput
from streamer.formats.records.parser import RecordParser
from streamer.protocol.commands import COMMAND
from streamer.protocol.models import MODEL_KINDS, Snapshot
from streamer.protocol.table import Row
from streamer.rules.edits import without_forbidden
from streamer.values.profile import Condition, Rule
from streamer.values.records import Record

FEED = [{"id": n, "text": f"word {n}"} for n in range(100)]


class WordTrainer:
    """Stands in for induction: each word of a positive is a rule.

    As in the real one, an update only adds, so rules are wrong after a lost update or rebuild.
    """

    def __init__(self, settings, language, **options):
        self.examples, self.has_sample = {}, False

    def put(self, examples):
        self.examples |= {each.document.id: each for each in examples}

    def remove(self, ids):
        for id in ids:
            del self.examples[id]

    def set_sample(self, documents):
        self.has_sample = bool(list(documents))

    def rebuild(self, profile):
        blank = replace(profile, rules=profile.controls.pinned, warming="")
        return self._add(replace(blank, taught_negatives=int(self.has_sample)), self.examples)

    def update(self, profiles, window):
        return [new for old in profiles if (new := self._add(old, window)) != old]

    def recount(self, profile):
        return profile

    def held_out(self, profile, fold, folds):
        return [], np.zeros(0), np.zeros(0)

    def _add(self, profile, ids):
        examples = [self.examples[id] for id in ids if id in self.examples]
        texts = [each.document.text for each in examples if profile.name in each.answers.yes]
        found = [Rule((Condition(word, True, word),), 1.0) for t in texts for word in t.split()]
        rules = {rule.id: rule for rule in (*found, *profile.rules)}
        return without_forbidden(
            replace(profile, rules=tuple(rule for _, rule in sorted(rules.items())))
        )


class Simulation:
    """With `random`, jobs end late, out of order or never, and it crashes between any two steps."""

    def __init__(self, settings, random=None, mode="live"):
        self.settings, self.random, self.mode = settings, random, mode
        self.now, self.inputs, self.durable = 1e9, [], MemoryStorage()
        self.replies = {}
        self.snapshot = Snapshot()
        self.parser = RecordParser(settings.input)
        self.restart()

    def restart(self):
        self.storage = MemoryStorage()
        self.storage.write(self.durable.all())
        self.engine = Engine(self.settings, self.storage, self.now, self.mode)
        [self.read] = self.engine.state.restored.offsets or [0]
        self.workers, self.running, self.uncommitted = {}, {}, []
        for request, (kind, command) in enumerate(self.inputs[: self.read]):
            if kind == "command" and request not in self.replies:
                self.engine.command(str(request), command)

    def label(self, **message):
        self.inputs.append(("label", orjson.dumps(message)))

    def send(self, command, **fields):
        self.inputs.append(("command", COMMAND.validate_python({"command": command, **fields})))
        return len(self.inputs) - 1

    def ask(self, command, **fields):
        request = self.send(command, **fields)
        for _ in range(2000):
            self.step()
            if request in self.replies:
                if isinstance(self.replies[request], Exception):
                    raise self.replies[request]
                return self.replies[request]
        raise AssertionError(f"{command} got no reply: {list(self.engine.state.queue)}")

    def chance(self, share):
        return bool(self.random) and self.random.random() < share

    def step(self, finish_jobs=True):
        if self.chance(0.02):
            self.restart()
        self.now += self.random.choice([0.01, 0.2, 5]) if self.random else 0.2
        self.engine.tick(self.now)
        has_command = self.read_inputs()
        for worker in list(self.running) if finish_jobs else ():
            self.advance_job(worker)
        effects = self.engine.effects([self.read], heartbeat=has_command)
        self.storage.write(effects.records)
        assert not self.running.keys() & effects.jobs.keys()
        self.running |= {worker: [job, None] for worker, job in effects.jobs.items()}
        self.uncommitted.append(effects)
        if not self.chance(0.3):
            self._commit()

    def advance_job(self, worker):
        """The worker reads the records at one step, and its result may come at a later one."""
        job, outcome = self.running[worker]
        if outcome is None and not self.chance(0.3):
            if worker not in self.workers:
                self.workers[worker] = WorkerState(self.storage, self.settings, lambda: (None, ""))
            outcome = self.running[worker][1] = self.workers[worker].run(job)
        if self.chance(0.01):
            self.workers.pop(worker, None)
            outcome = Outcome(failure="the worker died")
        if outcome and not self.chance(0.4):
            del self.running[worker]
            self.engine.job_done(worker, outcome)

    def read_inputs(self):
        has_command = False
        while self.read < len(self.inputs) and not self.chance(0.1):
            kind, content = self.inputs[self.read]
            if kind == "command":
                has_command = True
                self.engine.command(str(self.read), content)
            else:
                record = Record("labels", 0, self.read, 1000 + self.read, None, content)
                try:
                    self.engine.label(record, self.parser.label(content))
                except BadInput as error:
                    self.engine.label_refused(record, error)
            self.read += 1
        return has_command

    def _commit(self):
        for effects in self.uncommitted:
            self.durable.write(effects.records)
            self.replies |= {int(request): reply for request, reply in effects.replies.items()}
            changes = [change for change in effects.records.items() if change[0][0] in MODEL_KINDS]
            rows = [Row(*key, value and orjson.loads(value)) for key, value in changes]
            self.snapshot = self.snapshot.after("models", rows)
        self.uncommitted = []


def start_jobs(daemon):
    for _ in range(2):
        daemon.step(finish_jobs=False)
    return {worker: job for worker, (job, _) in daemon.running.items()}
