import { get } from "../api.js";
import { afterCommands, commandDialog } from "../commands.js";
import { field } from "../dialog.js";
import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { checkLink, heldOut, qualityFigures } from "../quality.js";
import { follow, state } from "../status.js";
import {
  action,
  empty,
  href,
  name,
  pageHead,
  panel,
  resource,
  statusBadge,
} from "../widgets.js";

const LEAD = "A group gives each document one of its profiles, or says that it is unsure.";
const ICON = "M3 12h6M9 12c4 0 4-7 8-7h4M9 12h12M9 12c4 0 4 7 8 7h4";

export default {
  title: "Groups",
  icon: ICON,
  render: groupsPage,
};

function groupsPage(query, signal) {
  const list = h("div.stack");
  let drawn;
  const groups = resource(measuredGroups, draw);

  function draw(reply) {
    if (drawn === (drawn = JSON.stringify(reply))) return;
    const advice = "Make one to route each ticket to exactly one queue.";
    const panels = reply.map(groupPanel);
    fill(list, panels.length ? panels : empty(ICON, "No groups yet", advice));
  }

  follow(groups, Date.now, signal);
  afterCommands(groups.refresh, signal);
  const create = action("New group", () => editGroup(), { style: ".primary", needs: "admin" });
  return [pageHead("Groups", LEAD, create), groups.problem, list];
}

async function measuredGroups() {
  const measure = async (group) => ({
    ...group,
    quality: await get("quality", { group: group.name }),
  });
  return Promise.all((await get("groups")).groups.map(measure));
}

function groupPanel(group) {
  const about = { about: group.name, needs: "admin" };
  const actions = [
    action("Edit", () => editGroup(group), about),
    action("Remove", () => removeGroup(group), about),
  ];
  const rule =
    group.threshold >= 1
      ? "It chooses nothing yet."
      : `Unsure under a probability of ${percent(group.threshold)}.`;
  const backing = group.kept ? "is kept" : "is asked for, and not yet backed by answers";
  const lead = [rule, group.precision && ` A precision of ${percent(group.precision)} ${backing}.`];
  const chip = (profile) => h("a.chip", { href: href("profiles", { profile }) }, name(profile));
  return panel(
    group.name,
    { lead, actions },
    h("div.chips.members", null, group.profiles.map(chip), group.all && "and later profiles"),
    group.retired.length > 0 && h("div.chips.members", null, "Retired:", group.retired.map(chip)),
    heldOut(group.held_out, "of documents get a choice", "choices"),
    qualityFigures(group.quality, checkLink("group", group.name)),
  );
}

export function precisionField(precision, hint) {
  const value = precision ? Math.round(precision * 1000) / 10 : "";
  const input = h("input", { type: "number", min: 1, max: 99.9, step: 0.1, value });
  return {
    element: field("Precision, in percent", input, hint),
    value: () => Math.round((input.valueAsNumber || 0) * 10) / 1000,
  };
}

function editGroup(group) {
  const title = h("input", { required: true, maxlength: 200, value: group?.name ?? "" });
  title.readOnly = Boolean(group);
  const all = h("input", { type: "checkbox", checked: group?.all ?? true });
  const isMember = (profile) => Boolean(group?.profiles.concat(group.retired).includes(profile));
  const offered = state.status.profiles.filter((p) => p.status !== "retired" || isMember(p.name));
  const boxes = offered.map(({ name: value }) =>
    h("input", { type: "checkbox", value, checked: isMember(value) }),
  );
  const labels = offered.map(({ name: profile, status }, i) =>
    h("label.check", null, boxes[i], name(profile), status === "retired" && statusBadge(status)),
  );
  const members = h("div.chips.members", { role: "group", "aria-label": "Profiles" }, labels);
  (all.onchange = () => (members.hidden = all.checked))();
  const precision = precisionField(
    group?.precision,
    "The share of choices that should be right. The higher it is, the more are unsure.",
  );

  async function command() {
    const wanted = title.value.trim();
    if (!group && (await get("groups")).groups.some((other) => other.name === wanted)) {
      throw new Error("A group has this name already. Edit it, or choose another name.");
    }
    const profiles = boxes.filter((box) => box.checked).map((box) => box.value);
    if (!all.checked && profiles.length < 2) throw new Error("Choose two profiles or more.");
    const chosen = all.checked ? { all: true } : { profiles };
    return { command: "set_group", name: wanted, ...chosen, precision: precision.value() };
  }

  return commandDialog({
    title: group ? "Edit the group" : "New group",
    text: "A yes for one member is a no for the others, so a document's latest yes stands.",
    fields: [
      field("Name", title),
      h("label.check", null, all, "Every profile, later ones too"),
      members,
      precision.element,
    ],
    confirm: "Save",
    command,
    done: (reply) => `Saved ${reply.group.name}.`,
  });
}

function removeGroup(group) {
  return commandDialog({
    title: `Remove ${group.name}?`,
    text: "Scores will no longer carry its choice. Its profiles and their labels stay.",
    confirm: "Remove",
    danger: true,
    command: { command: "remove_group", name: group.name },
    done: `Removed ${group.name}.`,
  });
}
