import { command, download, get } from "../api.js";
import { afterCommands, runCommand } from "../commands.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { confirmEdit, offeringChanges } from "../preview.js";
import { managePanel } from "./manage.js";
import { optionsPanel } from "./options.js";
import { rulesPanel } from "./rules.js";
import { follow, state, statusOf, watch } from "../status.js";
import { thresholdPanel } from "./threshold.js";
import { trendPanel } from "./trend.js";
import { versionsPanel } from "./versions.js";
import {
  action,
  empty,
  href,
  loading,
  name,
  note,
  pageHead,
  reloadPage,
  resource,
  statusBadge,
  warmingNote,
} from "../widgets.js";

export function profilePage({ profile: profileName }, signal) {
  const back = h("a.back", { href: href("profiles") }, "← All profiles");
  const exists = Boolean(statusOf(profileName));
  watch(() => exists !== Boolean(statusOf(profileName)) && reloadPage(), signal);
  if (!exists) {
    const advice = [
      "There is none named ",
      name(profileName),
      ". It may have been renamed, merged or deleted.",
    ];
    return [back, empty("profiles", "No such profile", advice)];
  }

  const head = h("div", null, loading());
  const [threshold, rules] = [thresholdPanel(profileName, signal), rulesPanel(signal)];
  const [options, versions] = [optionsPanel(), versionsPanel(profileName, signal)];
  const lower = h(
    "div.halves",
    null,
    options.element,
    h("div.stack", null, versions, managePanel(profileName)),
  );
  const body = h(
    "div.stack",
    { hidden: true },
    threshold.element,
    rules.element,
    trendPanel(profileName, signal),
    lower,
  );

  const current = resource(
    () => get("profiles", { profile: profileName }),
    ({ profiles: [profile] }) => {
      body.hidden = false;
      fill(head, heading(profile));
      for (const part of [threshold, rules, options]) part.show(profile);
    },
  );
  // The rules come from this replica. The examples need the learner, and may fail alone.
  const examples = resource(
    () => command("summarize", { profile: profileName }),
    (summary) => {
      threshold.showSummary(summary);
      rules.showExamples(summary.documents);
    },
  );
  for (const part of [current, examples]) follow(part, () => statusOf(profileName), signal);
  afterCommands(() => (rules.expect(), current.refresh()), signal);
  return [back, head, current.problem, examples.problem, body];
}

function heading(profile) {
  const { name: profileName, status, status_detail, version, positives, negatives } = profile;
  const answers = h(
    "a",
    { href: href("answers", { profile: profileName }) },
    `${number(positives)} yes and ${number(negatives)} no`,
  );
  const { keywords = [], description } = profile.controls;
  const start = [keywords.join(", "), description]
    .filter(Boolean)
    .map((text) => `“${text}”`)
    .join(" and ");
  const facts = [
    `Version ${version} · learned from `,
    answers,
    start && ` · started from ${start}`,
  ];
  const notes = {
    frozen: note(
      "info",
      "Learning is frozen. Scoring goes on, and new answers are kept for later.",
    ),
    retired: note("plain", "This profile is retired: it scores nothing. Its examples are kept."),
  };
  return [
    pageHead([name(profileName), " ", statusBadge(status)], facts, actions(profile)),
    notes[status],
    status_detail && status !== "retired" && warmingNote(profile),
  ];
}

function actions({ name: profile, controls: { frozen, retired } }) {
  const button = (label, command, done, options) =>
    action(
      label,
      () =>
        runCommand({ command: { profile, ...command }, done, title: `${label}?`, confirm: label }),
      { needs, ...options },
    );
  const needs = "admin";
  const save = action("Export", () => download("profiles/export", { profile }, "profile.json"));
  if (retired) {
    const command = { command: "set_options", retired: false };
    const options = { style: ".primary", key: "retire" };
    return [save, button("Restore", command, "The profile is restored.", options)];
  }
  const retire = () =>
    confirmEdit({
      command: { command: "set_options", profile, retired: true },
      title: "Retire this profile?",
      text: "It stops scoring and learning. Its examples are kept, and you can restore it later.",
      confirm: "Retire",
    });
  const freeze = button(
    frozen ? "Resume learning" : "Freeze",
    { command: "freeze", frozen: !frozen },
    `Learning ${frozen ? "has resumed" : "is frozen"}.`,
    { key: "freeze" },
  );
  function rebuild() {
    const before = statusOf(profile).version;
    const done = offeringChanges(profile, () => rebuilt(statusOf(profile), before));
    const command = { command: "rebuild", profile };
    return runCommand({ command, done, title: "Rebuild?", confirm: "Rebuild" });
  }
  return [
    // While all learning is paused, only the list of profiles resumes it.
    !state.status.frozen && freeze,
    !frozen && action("Rebuild", rebuild, { needs }),
    save,
    action("Retire", retire, { key: "retire", needs }),
    h("a.button.primary", { href: href("review", { profile }), "data-key": "review" }, "Review"),
  ];
}

function rebuilt({ version, status_detail, positives, negatives }, before) {
  if (status_detail) return `Nothing was learned. ${status_detail}`;
  if (!positives && !negatives) return "Nothing was learned, since there are no answers yet.";
  return version === before ? "The rules are as they were." : "Learned afresh from all the answers.";
}
