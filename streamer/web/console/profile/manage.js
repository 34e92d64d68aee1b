// Renaming, merging and deleting profiles.
import { commandDialog } from "../commands.js";
import { field } from "../dialog.js";
import { h } from "../dom.js";
import { state } from "../status.js";
import { action, href, panel, profileSelect, textInput } from "../widgets.js";

export function managePanel(profile) {
  const others = () => state.status.profiles.filter((each) => each.name !== profile);
  const row = (text, button) => h("li", null, h("span.muted", null, text), button);
  const rows = [
    row(
      "Give it another name. It keeps its answers, edits and versions.",
      action("Rename", () => rename(profile)),
    ),
    others().length > 0 &&
      row(
        "Make one profile of this and another.",
        action("Merge", () => merge(profile, others())),
      ),
    row(
      "Remove a mistaken profile for good, with its answers.",
      action("Delete", () => remove(profile), { style: ".warning" }),
    ),
  ];
  return h("div", { "data-needs": "admin" }, panel("Manage", {}, h("ul.rows.manage", null, rows)));
}

function open(profile, message) {
  location.replace(href("profiles", { profile }));
  return message;
}

function rename(profile) {
  const to = textInput({ value: profile });
  return commandDialog({
    title: "Rename this profile",
    text: "New scores carry the new name, so tell whoever reads them. Labels that use the old name follow.",
    fields: field("New name", to),
    confirm: "Rename",
    command: () => ({ command: "rename_profile", profile, to: to.value.trim() }),
    done: (reply) => open(reply.profile, `“${profile}” is now “${reply.profile}”.`),
  });
}

function merge(profile, others) {
  const other = profileSelect(others, null, "Choose a profile…");
  other.required = true;
  const into = textInput({ value: profile });
  return commandDialog({
    title: "Merge two profiles",
    text: "A yes for either becomes a yes for the merged profile. They cannot be split again.",
    fields: [
      field("Merge with", other),
      field("Name of the result", into, "One of the two, or a new one."),
    ],
    confirm: "Merge",
    danger: true,
    command: () => ({
      command: "merge_profiles",
      profiles: [profile, other.value],
      into: into.value.trim(),
    }),
    done: (reply) =>
      open(reply.profile, `They are merged into “${reply.profile}”.`),
  });
}

function remove(profile) {
  return commandDialog({
    title: `Delete “${profile}”?`,
    text:
      "Its rules, versions and answers are removed for good. " +
      "To stop its scoring and keep them, retire it instead.",
    confirm: "Delete",
    danger: true,
    command: { command: "delete_profile", profile },
    done: () => open(null, `“${profile}” is deleted.`),
  });
}
