"""`groups`: sets of profiles, of which a document gets one."""

from typing import Annotated, Any

import typer

from streamer.cli.connection import ask, read_snapshot
from streamer.cli.options import AsJson
from streamer.cli.terminal import count, estimate_text, say, show, show_json, show_table
from streamer.protocol import commands
from streamer.settings import Settings

_NAMES_SHOWN = 12

GroupName = Annotated[str, typer.Argument(metavar="NAME", help="The group's name.")]


def set_group(
    name: GroupName,
    settings: Settings,
    profiles: Annotated[
        list[str] | None, typer.Argument(metavar="[PROFILE]...", help="Its members.")
    ] = None,
    all_profiles: Annotated[
        bool, typer.Option("--all", help="Take every profile, later ones too.")
    ] = False,
    precision: Annotated[
        float | None,
        typer.Option(help="The share of choices that should be right, such as 0.95. 0 for none."),
    ] = None,
) -> None:
    """Choose one of these profiles for each document, or none when unsure."""
    command = commands.SetGroup(name=name, profiles=profiles, all=all_profiles, precision=precision)
    reply, _ = ask(settings, command)
    _show_group(reply["group"])
    if reply["overruled"]:
        say(
            f"On {count(reply['overruled'], 'document')}, several members had a yes, and only the "
            "latest now stands. Removing the group brings the others back."
        )


def list_groups(settings: Settings, as_json: AsJson = False) -> None:
    """Print each group's members, threshold, and precision on held-out examples."""
    from streamer.rules.groups import describe_groups

    snapshot = read_snapshot(settings)
    groups = describe_groups(snapshot.groups, snapshot.profiles)
    if as_json:
        show_json({"groups": groups})
        return
    if not groups:
        say("There are no groups yet. `streamer groups set NAME --all` makes one.")
    for group in groups:
        _show_group(group)


def remove(name: GroupName, settings: Settings) -> None:
    """Remove a group. Its profiles and their labels stay."""
    ask(settings, commands.RemoveGroup(name=name))
    show(f"Removed {name}.")


def show_held_out(wanted: float | None, held_out: dict[str, Any] | None, coverage: str) -> None:
    """What a threshold gave in cross-validation. `coverage` is that figure's name."""
    if held_out and held_out["answers"]:
        if wanted is not None and not held_out["warning"]:
            show(f"The threshold is kept at a precision of {wanted:g}.")
        precision = estimate_text(held_out | {"estimate": held_out["precision"]})
        covered = f", {coverage} {held_out['coverage']:.0%}" if held_out["coverage"] else ""
        show(f"On held-out examples: precision {precision}{covered}.")
    if held_out and held_out["warning"]:
        show(held_out["warning"], "yellow")
    elif wanted is not None and not (held_out and held_out["answers"]):
        show(f"A precision of {wanted:g} is asked for, and not measured yet.", "yellow")


def _show_group(group: dict[str, Any]) -> None:
    names = group["profiles"]
    listed = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
    later = " and later ones" if group["all"] else ""
    show(group["name"], "bold")
    show(f"{count(len(names), 'profile')}{later}: {listed}")
    if group["threshold"] < 1:
        show(f"Unsure under a probability of {group['threshold']:g}.")
    else:
        show("Unsure of every document that nobody has answered.")
    show_held_out(group["precision"], group["held_out"], "coverage")


def show_choices(choices: dict[str, dict[str, Any]]) -> None:
    """The groups' part of `explain`."""
    for group, choice in choices.items():
        verdict = "is unsure" if choice["profile"] is None else f"chooses {choice['profile']}"
        show(f"Group {group} {verdict}: probability {choice['probability']:g}", "bold")


def show_report(report: dict[str, Any]) -> None:
    """One group's part of `evaluate`."""
    show()
    show(f"Group {report['name']}, on {count(report['documents'], 'document')}", "bold")
    show(
        "Top-1 accuracy {top1_accuracy:.3f}, calibration error {calibration_error:.3f}.".format_map(
            report
        )
    )
    points = [(point, "") for point in report["curve"]] + [(report["current"], "in use")]
    points.sort(key=lambda pair: pair[0]["threshold"])
    show_table(
        [">threshold", ">coverage", ">precision", ""],
        (
            [
                f"{p['threshold']:.3f}",
                f"{p['coverage']:.3f}",
                f"{p['precision']:.3f}" if p["coverage"] else "-",
                note,
            ]
            for p, note in points
        ),
    )
    if report["outside"]:
        outside = count(report["outside"], "document")
        show(f"Of {outside} that belong to no member, {report['outside_unsure']:,} are unsure.")
    if confusions := [list(each.values()) for each in report["confusions"]]:
        show_table(["answer", "confused with", ">documents"], confusions)
