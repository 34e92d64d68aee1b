"""What each command does. Any of them can be carried out again after a crash."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from streamer import commands
from streamer.abbreviations.edits import edit
from streamer.abbreviations.spreadsheet import import_csv
from streamer.daemon.learner.examples import answers_to_json
from streamer.daemon.learner.glossary import GlossaryKeeper
from streamer.daemon.learner.history import Mark
from streamer.daemon.learner.intake import Intake
from streamer.daemon.learner.jobs import SummarizeProfile
from streamer.daemon.learner.ledger import Ledger
from streamer.daemon.learner.pool import Pool, Wait
from streamer.errors import BadInput
from streamer.messages.times import parse_time
from streamer.rules.edits import apply_edit
from streamer.rules.export import import_profiles
from streamer.rules.profile import Profile

Reply = dict[str, Any]
_RETRACTED_A_ROUND = 2000


class Orders:
    def __init__(
        self,
        ledger: Ledger,
        intake: Intake,
        glossary: GlossaryKeeper,
        pool: Pool,
        read_labels: Callable[[], Wait[None]],
    ) -> None:
        self._ledger = ledger
        self._catalogue = ledger.catalogue
        self._inductions = ledger.inductions
        self._intake = intake
        self._glossary = glossary
        self._pool = pool
        self._read_labels = read_labels

    def carry_out(self, command: commands.Command) -> Wait[Reply]:
        match command:
            case commands.Settle():
                return (yield from self._settle(command))
            case commands.Retract():
                return (yield from self._retract(command))
            case commands.Rebuild():
                return (yield from self._rebuild(command))
            case commands.Summarize():
                job = SummarizeProfile(self._catalogue.get(command.profile).name)
                return dict((yield from self._pool.run(job)))
            case commands.LearnGlossary():
                return {"version": (yield from self._glossary.learn(command))}
        return self._at_once(command)

    def _at_once(self, command: commands.Command) -> Reply:
        keeper = self._glossary
        match command:
            case commands.ProfileEdit():
                return self._edit(command)
            case commands.Freeze():
                return self._freeze(command)
            case commands.ListVersions():
                return {"versions": self._catalogue.versions(command.profile)}
            case commands.RollBack():
                return self._roll_back(command)
            case commands.ImportProfiles():
                return self._import(command)
            case commands.LookUp():
                found = ((id, self._ledger.examples.get(id).answers) for id in command.ids)
                return {"answers": {id: answers_to_json(known) for id, known in found if known}}
            case commands.EditGlossary():
                return {"version": keeper.publish(edit(keeper.glossary, command))}
            case commands.ImportGlossary():
                return {"version": keeper.publish(import_csv(keeper.glossary, command.csv))}
        raise TypeError(f"not carried out at once: {command.command}")

    def _settle(self, command: commands.Settle) -> Wait[Reply]:
        yield from self._read_labels()
        yield from self._inductions.settle(recount=command.batch is not None)
        tally = self._intake.tallies.of(command.batch)
        return {
            **tally,
            "waiting": self._intake.waiting.in_batch(command.batch),
            "frozen": sorted(self._ledger.frozen_among(tally["frozen"])),
        }

    def _retract(self, command: commands.Retract) -> Wait[Reply]:
        if command.by is None and not (command.since or command.until):
            raise BadInput("bad_command", "Say whose labels to retract, or from which time.")
        since, until = (
            parse_time(moment.isoformat()) if moment else None
            for moment in (command.since, command.until)
        )
        if since is not None and until is not None and since >= until:
            raise BadInput("bad_command", "The time range ends before it begins.")

        def retracted(mark: Mark) -> bool:
            in_range = (since is None or mark.at >= since) and (until is None or mark.at < until)
            return in_range and command.by in (None, mark.by)

        yield from self._read_labels()
        count = self._intake.retract_waiting(retracted)
        for number, history in enumerate(self._ledger.examples, 1):
            count += self._ledger.retract(history, retracted)
            if number % _RETRACTED_A_ROUND == 0:
                yield
        yield from self._inductions.settle(recount=False)
        return {"retracted": count}

    def _rebuild(self, command: commands.Rebuild) -> Wait[Reply]:
        yield from self._read_labels()
        profiles = self._chosen(command.profile)
        names = [profile.name for profile in profiles if profile.status in ("warming", "active")]
        if profiles and not names:
            which = "Every profile" if command.profile is None else f"{command.profile!r}"
            raise BadInput("frozen", f"{which} is frozen or retired, so nothing can be rebuilt.")
        self._inductions.demand_rebuild(names)
        yield from self._inductions.settle(recount=False)
        return {"profiles": names}

    def _edit(self, command: commands.ProfileEdit) -> Reply:
        before = self._catalogue.get(command.profile)
        after = apply_edit(before, command)
        self._catalogue.check_room(before.controls.retired and not after.controls.retired)
        cause = re.sub(r"\B([A-Z])", r" \1", type(command).__name__).lower()
        if self._catalogue.publish(after, cause) and _changes_learning(before, after):
            self._inductions.demand_rebuild([after.name])
        return self._version_of(after.name)

    def _freeze(self, command: commands.Freeze) -> Reply:
        profiles = self._chosen(command.profile)
        if command.profile is None or not command.frozen:
            self._ledger.frozen = command.frozen
        for profile in profiles:
            cause = "frozen" if command.frozen else "unfrozen"
            self._catalogue.publish(_frozen(profile, command.frozen), cause)
        return {"profiles": [profile.name for profile in profiles]}

    def _roll_back(self, command: commands.RollBack) -> Reply:
        old = self._catalogue.version(command.profile, command.version)
        self._install([old], command.freeze, f"rolled back to {command.version}")
        self._inductions.adopt(old.name)
        return self._version_of(old.name)

    def _import(self, command: commands.ImportProfiles) -> Reply:
        profiles = import_profiles(command.export)
        self._install(profiles, command.freeze, "imported")
        for profile in profiles:
            self._inductions.adopt(profile.name, (profile.positives, profile.negatives))
        return {"profiles": [profile.name for profile in profiles]}

    def _install(self, profiles: list[Profile], freeze: bool, cause: str) -> None:
        known = self._catalogue.profiles
        self._catalogue.check_room(
            sum(
                p.status != "retired" and (p.name not in known or known[p.name].controls.retired)
                for p in profiles
            )
        )
        for profile in profiles:
            self._catalogue.publish(_frozen(profile, freeze or self._ledger.frozen), cause)

    def _chosen(self, name: str | None) -> list[Profile]:
        if name is None:
            return [profile for _, profile in sorted(self._catalogue.profiles.items())]
        return [self._catalogue.get(name)]

    def _version_of(self, name: str) -> Reply:
        return {"profile": name, "version": self._catalogue.profiles[name].version}


def _frozen(profile: Profile, frozen: bool) -> Profile:
    return replace(profile, controls=replace(profile.controls, frozen=frozen))


def _changes_learning(before: Profile, after: Profile) -> bool:
    """A threshold, a retirement and a pin leave the best rules for the examples as they were."""
    old, new = before.controls, after.controls
    limits = [(c.method, c.negations, c.disabled, c.banned) for c in (old, new)]
    weights = [{rule.id: rule.weight for rule in p.rules} for p in (before, after)]
    return limits[0] != limits[1] or weights[0] != weights[1] or len(new.pinned) < len(old.pinned)
