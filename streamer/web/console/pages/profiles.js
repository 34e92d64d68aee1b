import { download } from "../api.js";
import { commandDialog, runCommand } from "../commands.js";
import { field } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, excerpt, number } from "../format.js";
import { profilePage } from "../profile/page.js";
import { firstProfile, newProfileButton } from "../profile/create.js";
import { state, watch } from "../status.js";
import { shortFigure } from "../quality.js";
import {
  action,
  empty,
  fileText,
  hasWords,
  href,
  name,
  pageHead,
  searchBox,
  statusBadge,
  table,
} from "../widgets.js";

const LEAD = "A profile is a topic, and the rules that find it.";
const COLUMNS = ["Profile", "Status", "#Rules", "#Yes", "#No", "#Precision", "#Recall"];

export default {
  title: "Profiles",
  icon: "profiles",
  render: (query, signal) => (query.profile ? profilePage : profilesPage)(query, signal),
};

function profilesPage(query, signal) {
  const [list, actions] = [h("div.stack"), h("div.actions")];
  let drawn;
  let wanted = "";

  function draw() {
    const { profiles, frozen } = state.status;
    const mark = JSON.stringify([profiles, frozen, wanted]);
    if (mark === drawn) return;
    drawn = mark;
    toolbar.hidden = !profiles.length;
    fill(
      actions,
      action("Import", importProfiles, { needs: "admin" }),
      (profiles.length > 0 || frozen) && forAll(frozen),
      profiles.length > 0 && newProfileButton(".primary"),
    );
    fill(list, profiles.length ? listing(profiles, wanted) : firstProfile());
  }

  const search = searchBox("Search profiles", "", (text) => ((wanted = text), draw()));
  const toolbar = h("div.toolbar", null, search);
  watch(draw, signal);
  draw();
  return [pageHead("Profiles", LEAD, actions), toolbar, list];
}

function listing(profiles, wanted) {
  const found = profiles.filter((profile) => hasWords(profile.name, wanted));
  if (!found.length)
    return empty(
      "profiles",
      "No profile has such a name",
      "Try other words. Only whole words are found.",
    );
  const caveat =
    "Precision and recall describe the feed, with 95% intervals. " +
    "To measure them, open a profile and choose Check this profile.";
  return [
    h("div.panel.flush", null, table("profiles", COLUMNS, found.map(row))),
    h("p.small", null, caveat),
  ];
}

function row({ name: profile, status, rule_count, positives, negatives, quality }) {
  return [
    h("a.strong", { href: href("profiles", { profile }), "data-key": profile }, name(profile)),
    statusBadge(status),
    ...[rule_count, positives, negatives].map(number),
    shortFigure(quality.precision),
    shortFigure(quality.recall),
  ];
}

function forAll(frozen) {
  function done({ still_frozen: rest = [] }) {
    if (!frozen) return "All learning is paused. Answers are kept, and learned when it resumes.";
    const stay = count(
      rest.length,
      "profile was frozen before and stays",
      "profiles were frozen before and stay",
    );
    return `Learning has resumed.${rest.length ? ` ${stay} so: ${excerpt(rest.join(", "), 200)}.` : ""}`;
  }
  const label = frozen ? "Resume all learning" : "Freeze all learning";
  const command = { command: frozen ? "resume" : "freeze" };
  const toggle = () => runCommand({ command, done, title: `${label}?`, confirm: label });
  return [
    action("Export all", () => download("profiles/export", {}, "profiles.json")),
    action(label, toggle, { key: "freeze", needs: "admin" }),
  ];
}

function importProfiles() {
  const file = h("input", { type: "file", accept: ".json,application/json", required: true });
  const freeze = h("input", { type: "checkbox", checked: true });
  return commandDialog({
    title: "Import profiles",
    text: "A profile in the file replaces the one of the same name here.",
    fields: [
      field("Exported file", file),
      h("label.check", null, freeze, "Freeze them, so that learning does not replace their rules"),
    ],
    confirm: "Import",
    command: async () => ({
      command: "import_profiles",
      export: parse(await fileText(file)),
      freeze: freeze.checked,
    }),
    done: (reply) => `Imported ${count(reply.profiles.length, "profile")}.`,
  });
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("This file is not JSON, so it is no export of profiles.");
  }
}
