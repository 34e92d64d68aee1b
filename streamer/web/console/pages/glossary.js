import { command, download, get } from "../api.js";
import { afterCommands, commandDialog, runCommand } from "../commands.js";
import { field } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, number, percent } from "../format.js";
import { context, glossaryQueue } from "../glossary-queue.js";
import { follow, refreshStatus, state } from "../status.js";
import { steadyList } from "../steady.js";
import {
  action,
  badge,
  empty,
  fileText,
  hasWords,
  loading,
  note,
  pageHead,
  resource,
  searchBox,
  table,
  textInput,
} from "../widgets.js";

const LEAD = "What each abbreviation stands for. Your decisions outlast all relearning.";
const PAGE = 50;
const needs = "admin";
const COLUMNS = ["Short form", "Stands for", "Status", "#Confidence", "#Seen", "Actions"];
const STATUSES = {
  suggested: ["Waiting", "warn"],
  active: ["In use", "good"],
  blocked: ["Blocked", "plain"],
};

export default {
  title: "Glossary",
  icon: "glossary",
  count: (status) => status.suggested_entries,
  render: glossaryPage,
};

function glossaryPage(query, signal) {
  const [list, notice] = [h("div.stack", null, loading()), h("div")];
  const tabs = h("div.tabs", { role: "group", "aria-label": "Show" });
  const opened = new Set();
  let glossary;
  let status = "";
  let wanted = "";
  let most = PAGE;

  // The queue changes only the entry on its screen, so it has nothing to ask first.
  async function answer(action, shorts, long) {
    await command("edit_glossary", { action, shorts, long });
    await Promise.all([refresh(), refreshStatus()]);
  }
  const queue = glossaryQueue(() => glossary.entries, answer, signal);
  const queuePlace = h("div");
  const openQueue = () => (fill(queuePlace, queue.element), draw(), queue.element.focus());

  function draw() {
    if (!glossary) return;
    const having = (kind) => glossary.entries.filter((entry) => !kind || entry.status === kind);
    const tab = (kind, title) => {
      const label = `${title} ${number(having(kind).length)}`;
      const button = action(label, () => (([status, most] = [kind, PAGE]), draw()), { key: title });
      button.ariaPressed = String(kind === status);
      return button;
    };
    fill(
      tabs,
      tab("", "All"),
      Object.entries(STATUSES).map(([kind, [title]]) => tab(kind, title)),
    );
    const shortcuts = [
      !queue.element.isConnected && action("Answer one by one", openQueue, { needs }),
      action("Approve many", () => approveMany(having("suggested")), { needs }),
    ];
    fill(notice, why(glossary.notice, having("suggested").length, shortcuts));
    queue.draw();
    const found = having(status).filter((e) => hasWords(`${e.short} ${e.long}`, wanted));
    if (!found.length) return fill(list, nothing(glossary.entries.length));
    found.sort((a, b) => (b.status === "suggested") - (a.status === "suggested"));
    const rows = found.slice(0, most).map((entry) => row(entry, opened, draw));
    const more = action(
      `Show more (${number(found.length - most)} left)`,
      () => ((most += PAGE), draw()),
      { key: "more" },
    );
    const shorts = found
      .slice(0, most)
      .filter((entry) => entry.long)
      .map((entry) => entry.short);
    const approveAll = () => decide("Approve", shorts, "Approved.");
    const approve = action(`Approve these ${shorts.length}`, approveAll, { needs });
    const foot = h(
      "div.actions",
      null,
      found.length > most && more,
      status === "suggested" && shorts.length > 1 && approve,
    );
    fill(list, h("div.panel.flush", null, table("glossary", COLUMNS, rows)), foot);
  }

  const steady = steadyList(list, (fetched) => ((glossary = fetched), draw()), signal);
  const current = resource(() => get("glossary"), steady.show);
  const refresh = () => (steady.expect(), current.refresh());
  afterCommands(refresh, signal);
  follow(current, () => state.status.glossary_version, signal);
  const search = searchBox("Search the glossary", "", (text) => ((wanted = text), draw()));
  const actions = [
    action("Import", importEntries, { needs }),
    action("Export", () => download("glossary/export", {}, "glossary.csv")),
    action("Add an entry", () => define(), { style: ".primary", needs }),
  ];
  return [
    pageHead("Glossary", LEAD, actions),
    notice,
    queuePlace,
    h("div.toolbar", null, search, tabs),
    current.problem,
    steady.offer,
    list,
  ];
}

const withNotes = (message) => (reply) => [message, ...(reply.notes ?? [])].join(" ");

/** `verb` is Approve, Block or Remove. */
function decide(verb, shorts, message, send = runCommand) {
  return send({
    command: { command: "edit_glossary", action: verb.toLowerCase(), shorts },
    done: withNotes(message),
    title: `${verb} ${shorts.length > 1 ? count(shorts.length, "entry", "entries") : shorts[0]}?`,
    confirm: verb,
    danger: verb === "Remove",
  });
}

/** It names the entries that it counted, so one that is suggested meanwhile is not approved. */
function approveMany(suggestions) {
  const least = h("input", { type: "number", min: 0, max: 100, value: 80, required: true });
  const chosen = h("p.muted", { "aria-live": "polite" });
  const sure = () => suggestions.filter((e) => e.long && e.confidence >= least.value / 100);
  least.oninput = () => fill(chosen, `This approves ${count(sure().length, "suggestion")}.`);
  least.oninput();
  return commandDialog({
    title: "Approve many",
    fields: [field("Lowest confidence, in percent", least), chosen],
    confirm: "Approve",
    command() {
      if (!sure().length) throw new Error("No suggestion is as sure as that.");
      return { command: "edit_glossary", action: "approve", shorts: sure().map((e) => e.short) };
    },
    done: () => `Approved ${count(sure().length, "suggestion")}.`,
  });
}

function why(notice, waiting, shortcuts) {
  if (!waiting) return notice && note("info", notice);
  const headline = `${count(waiting, "entry waits", "entries wait")} for approval. `;
  const reason = notice || "An uncertain entry changes no text until you agree.";
  return note("warn", h("span", null, h("strong", null, headline), reason), shortcuts);
}

function row(entry, opened, redraw) {
  const { short, long, status, contexts, other_senses: senses } = entry;
  const button = (label, work) =>
    action(label, work, { style: ".quiet", key: `${label} ${short}`, about: short, needs });
  const decision = (verb, outcome, send) =>
    button(verb, () => decide(verb, [short], `${short} ${outcome}.`, send));
  const open = opened.has(short);
  const toggle = () => (opened[open ? "delete" : "add"](short), redraw());
  const more = h("button.link", {
    onclick: toggle,
    "data-key": `contexts ${short}`,
    "aria-expanded": open,
  });
  more.append(open ? "Fewer contexts" : count(contexts.length - 1, "more context"));
  const seen = contexts.slice(0, open ? Infinity : 1).map((text) => context(text, short));
  const meaning = h(
    "p",
    null,
    h("bdi", null, long || (status === "suggested" ? "No guess" : "–")),
    senses.length > 0 && h("span.muted", null, ` or, by context, ${senses.join(", ")}`),
    contexts.length > 1 && more,
  );
  const person = entry.source === "person";
  return [
    h("bdi.short", null, short),
    [meaning, status === "active" && h("p.context", null, entry.conditions.join(" ")), seen],
    badge(...STATUSES[status]),
    person ? "By a person" : percent(entry.confidence),
    number(entry.count),
    h(
      "div.actions",
      null,
      long && status !== "active" && decision("Approve", "is now expanded"),
      button("Correct", () => define(entry)),
      status !== "blocked" && decision("Block", "is now left as it is written"),
      person && decision("Remove", "is removed. It may be learned again", commandDialog),
    ),
  ];
}

function nothing(entries) {
  if (entries) return empty("glossary", "No entry fits", "Try other words, or show all entries.");
  const advice =
    "streamer suggests entries as it meets abbreviations in the feed. You can add your own now.";
  return empty(
    "glossary",
    "The glossary is empty",
    advice,
    action("Add the first entry", () => define(), { needs }),
  );
}

function define(entry) {
  const [short, long] = [entry?.short, entry?.long].map((value) => textInput({ value }));
  const offer = (other) => action(other.long, () => ((long.value = other.long), long.focus()));
  const offers =
    entry?.runners_up.length > 0 &&
    h("div.chips", null, h("span.muted", null, "Or perhaps"), entry.runners_up.map(offer));
  return commandDialog({
    title: entry ? `Correct ${entry.short}` : "Add an entry",
    fields: [
      !entry && field("Short form", short),
      field("Stands for", long, "One word or several."),
      offers,
    ],
    confirm: "Save",
    command: () => ({
      command: "edit_glossary",
      action: "set",
      shorts: [short.value],
      long: long.value,
    }),
    done: (reply) => withNotes(`${short.value} is now expanded.`)(reply),
  });
}

function importEntries() {
  const file = h("input", { type: "file", accept: ".csv,.tsv,text/csv", required: true });
  return commandDialog({
    title: "Import entries",
    text: "An entry in the file replaces the one with the same short form. You are asked first if a person decided that one.",
    fields: field("CSV file", file, "It needs the columns short and long."),
    confirm: "Import",
    command: async () => ({ command: "import_glossary", csv: await fileText(file) }),
    done: withNotes("Imported."),
  });
}
