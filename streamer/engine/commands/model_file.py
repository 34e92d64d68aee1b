"""Handlers that export and import a whole model."""

from dataclasses import replace

from streamer.engine import glossary, groups
from streamer.engine.commands.handler import handle
from streamer.engine.commands.profiles import install
from streamer.engine.effects import Reply
from streamer.engine.state.state import State
from streamer.protocol.commands import ExportModel, ImportModel
from streamer.protocol.model_file import ModelFile, require_same_settings, score_settings
from streamer.rules.freezing import frozen
from streamer.values.names import check_name


@handle.register
def export_model(command: ExportModel, state: State) -> Reply:
    profiles, origins = [], map(state.profiles.versions.origin, state.profiles)
    for name, profile in sorted(state.profiles.items()):
        positives, negatives = state.training.progress[name].counts
        profiles.append(replace(profile, positives=positives, negatives=negatives))
    model = ModelFile(
        score_settings(state.context.settings),
        profiles,
        {name: o.by for name, o in zip(state.profiles, origins, strict=True) if o and o.by},
        state.groups,
        state.glossary,
        state.answered.published(state.profiles.values()),
    )
    return {"model": model.to_json()}


@handle.register
def import_model(command: ImportModel, state: State) -> Reply:
    model, warnings = ModelFile.from_json(command.model), []
    require_same_settings(model, state.context.settings)
    names = [profile.name for profile in model.profiles]
    others = frozenset(state.profiles).difference(names)
    glossary.publish(state, model.glossary)
    for read in model.profiles:
        profile = replace(read, imported=True)
        profile = frozen(profile, "import") if command.freeze else profile
        warnings += install(state, profile, "imported", model.authors.get(read.name), read.version)
    for name in model.groups.keys() - state.groups.keys():
        check_name(name, "group", state.groups)
    groups.publish(state, {**state.groups, **model.groups})
    for read in model.profiles:
        state.training.mark_up_to_date(read.name, (read.positives, read.negatives))
    # A list in the file is a no only for the file's own profiles.
    answers = {
        key: replace(each, forgotten=each.forgotten | others, epoch=state.profiles.epoch)
        if each.complete
        else each
        for key, each in model.answers.items()
    }
    if dropped := state.answered.replace_imported(answers):
        warnings.append(f"{dropped:,} of the texts lose the answers that an earlier import gave.")
    return {
        "profiles": names,
        "answers": len(answers),
        "others": sorted(others),
        "warnings": warnings,
    }
