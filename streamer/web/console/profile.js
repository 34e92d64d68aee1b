import { command, download, get } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { limitsPanel } from "./limits.js";
import { rulesPanel } from "./rules.js";
import { follow, refreshStatus, statusOf } from "./status.js";
import { thresholdPanel } from "./threshold.js";
import { versionsPanel } from "./versions.js";
import {
  action,
  empty,
  href,
  loading,
  name,
  note,
  pageHead,
  source,
  statusBadge,
  warmingNote,
} from "./widgets.js";

export function profilePage({ profile: subject }, left) {
  const back = h("a.back", { href: href("profiles") }, "← All profiles");
  if (!statusOf(subject)) {
    const advice = ["There is none named ", name(subject), ". A first yes for a name creates it."];
    return [back, empty("profiles", "No such profile", advice)];
  }

  /** Send a command about this profile, and return once the page shows its effect. */
  async function edit(kind, fields) {
    await command(kind, { profile: subject, ...fields });
    await Promise.all([current.refresh(), refreshStatus()]);
  }

  const head = h("div", null, loading());
  const [threshold, rules] = [thresholdPanel(subject, edit, left), rulesPanel(edit)];
  const [limits, versions] = [limitsPanel(edit), versionsPanel(subject, edit, left)];
  const lower = h("div.halves", null, limits.element, versions);
  const body = h("div.stack", { hidden: true }, threshold.element, rules.element, lower);

  const current = source(
    () => get("profiles", { profile: subject }),
    ({ profiles: [profile] }) => {
      body.hidden = false;
      fill(head, heading(profile, edit));
      for (const part of [threshold, rules, limits]) part.show(profile);
    },
  );
  // The rules come from this replica. The examples need the learner, and may fail alone.
  const examples = source(
    () => command("summarize", { profile: subject }),
    (summary) => {
      threshold.showSummary(summary);
      rules.showExamples(summary.documents);
    },
  );
  for (const part of [current, examples]) follow(part, () => statusOf(subject), left);
  return [back, head, current.problem, examples.problem, body];
}

function heading(profile, edit) {
  const { name: subject, status, status_detail, version, positives, negatives } = profile;
  const facts = `Version ${version} · learned from ${number(positives)} yes and ${number(negatives)} no`;
  const notes = {
    frozen: note(
      "info",
      "Learning is frozen. Scoring goes on, and new answers are kept for later.",
    ),
    retired: note("plain", "This profile is retired: it scores nothing. Its examples are kept."),
  };
  return [
    pageHead([name(subject), " ", statusBadge(status)], facts, actions(profile, edit)),
    notes[status],
    status_detail && status !== "retired" && warmingNote(status_detail),
  ];
}

function actions({ name: profile, controls: { frozen, retired } }, edit) {
  const change = (kind, fields, said) => () => edit(kind, fields).then(() => said);
  const save = action("Export", () => download("profiles/export", { profile }, "profile.json"));
  if (retired) {
    const restore = change("set_options", { retired: false }, "The profile is restored.");
    return [save, action("Restore", restore, { style: ".primary", key: "retire" })];
  }
  const retire = () =>
    ask({
      title: "Retire this profile?",
      text: "It stops scoring and learning. Its examples are kept, and you can restore it later.",
      confirm: "Retire",
      submit: () => edit("set_options", { retired: true }),
    });
  const freeze = change(
    "freeze",
    { frozen: !frozen },
    `Learning ${frozen ? "has resumed" : "is frozen"}.`,
  );
  return [
    action(frozen ? "Resume learning" : "Freeze", freeze, { key: "freeze" }),
    !frozen && action("Rebuild", change("rebuild", {}, "Learned afresh from all the examples.")),
    save,
    action("Retire", retire, { key: "retire" }),
    h("a.button.primary", { href: href("review", { profile }), "data-key": "review" }, "Review"),
  ];
}
