// A profile's matches by period, the documents behind a bar, and their download.
import { download, get } from "../api.js";
import { field, formDialog, toast } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { matchList } from "../match-list.js";
import { follow, statusOf } from "../status.js";
import { action, loading, options, panel, resource, textInput } from "../widgets.js";
import { sum } from "./histogram.js";

// The chart reads the feed again each time, so it keeps to what takes a few seconds.
const LATEST = 50_000;
const QUICK_DOCUMENTS = 5000;
const BARS = 60;
const SHOWN_ROWS = 50;
const PERIODS = { hour: "By hour", day: "By day", week: "By week", month: "By month" };
const LEAD = "Every period is counted with the current rules, so an edit makes no step.";

export function trendPanel(profile, signal) {
  const by = h("select", { "aria-label": "Period" }, options(Object.entries(PERIODS), "day"));
  const [chart, behind] = [h("div", null, loading()), h("div")];
  let chosen = null;
  let version;
  let isQuick = true;

  const documents = resource(
    () => chosen && get("backtest", { profile, ...range(), latest: LATEST, limit: SHOWN_ROWS }),
    (result) => fill(behind, result && periodDocuments(chosen, result)),
    () => fill(behind),
  );
  const range = () => ({ since: chosen?.since, until: chosen?.until });

  function choose(period) {
    chosen = period?.since === chosen?.since ? null : period;
    for (const bar of chart.querySelectorAll("button")) {
      bar.ariaPressed = String(bar.dataset.key === chosen?.since);
    }
    fill(behind, chosen && loading());
    documents.refresh();
  }

  const counts = resource(
    async () => {
      try {
        return await get("trend", { profile, by: by.value, latest: LATEST });
      } catch (failure) {
        if (failure.reason === "not_scoring") return null;
        throw failure;
      }
    },
    (trend) => {
      const documentCount = sum(trend?.periods.map((period) => period.documents) ?? []);
      isQuick = documentCount < QUICK_DOCUMENTS;
      if (!trend) fill(chart, h("p.muted", null, "Matches appear once the profile has rules."));
      else if (!trend.periods.length) fill(chart, h("p.muted", null, "No documents are kept yet."));
      else fill(chart, bars(trend, chosen, choose));
      if (chosen) documents.refresh();
    },
  );
  by.onchange = () => (choose(null), counts.refresh());
  // A busy profile has a new version every few seconds, so a long count waits for Refresh.
  const mark = () => (isQuick ? (version = statusOf(profile)?.version) : version);
  follow(counts, mark, signal);

  const actions = [
    by,
    action("Refresh", counts.refresh, { about: "the matches" }),
    action("Download", () => downloadDialog(profile, chosen), { about: "matches" }),
  ];
  const parts = [counts.problem, chart, documents.problem, behind];
  return panel("Matches over time", { lead: LEAD, actions }, parts);
}

function bars({ periods: all, notes }, chosen, choose) {
  const periods = all.slice(-BARS);
  const highest = Math.max(1, ...periods.map((period) => period.matches));
  function bar(period) {
    const { matches, documents, versions } = period;
    const published = versions.length ? `; new version ${versions.join(", ")}` : "";
    const label = `${period.period}: ${count(matches, "match", "matches")} of ${count(documents, "document")}${published}`;
    const attributes = {
      type: "button",
      title: label,
      "aria-label": label,
      "aria-pressed": period.since === chosen?.since,
      "data-key": period.since,
      onclick: () => choose(period),
    };
    const height = matches ? `max(2px, ${(100 * matches) / highest}%)` : 0;
    return h(
      "button",
      attributes,
      h("span.bar", { style: { height } }),
      versions.length > 0 && h("span.version", null, "▲"),
    );
  }
  const ends = new Set([periods[0], periods.at(-1)]);
  const remarks = [
    "Choose a bar for its documents. Periods are in UTC.",
    periods.some((period) => period.versions.length) && "▲ marks new versions.",
    all.length > BARS && `${count(all.length - BARS, "earlier period")} did not fit.`,
    ...notes,
  ];
  return h(
    "div.trend",
    null,
    h("span.small", null, count(highest, "match", "matches")),
    h("div.bars", null, periods.map(bar)),
    h(
      "div.ends.small",
      null,
      Array.from(ends, ({ period }) => h("span", null, period)),
    ),
    h("p.small", null, remarks.filter(Boolean).join(" ")),
  );
}

function periodDocuments({ period }, { current: { matches }, rows }) {
  return h(
    "div.period-documents",
    { role: "group", "aria-label": `Matches of ${period}` },
    h("h3", null, `${period}: ${count(matches, "match", "matches")}`),
    rows.length > 0 && matchList(rows),
    matches > rows.length &&
      h("p.small", null, `These are the first ${number(rows.length)}. Download has them all.`),
  );
}

function downloadDialog(profile, chosen) {
  const format = h("select", null, options(Object.entries({ xlsx: "Excel", csv: "CSV" })));
  const [since, last] = [h("input", { type: "date" }), h("input", { type: "date" })];
  const carry = textInput({ required: false });
  const dayAfter = (date) => new Date(Date.parse(date) + 86_400_000).toISOString();
  return formDialog({
    title: chosen ? `Download the matches of ${chosen.period}` : "Download the matches",
    text: "Each row has the id, the time, the score, the rules that fired and their passage.",
    fields: [
      !chosen && field("First day", since, "Leave the days empty for all that is kept."),
      !chosen && field("Last day", last),
      field("Further fields", carry, "Fields of the records to copy, with commas between."),
      field("Format", format),
    ],
    confirm: "Download",
    async submit() {
      const query = {
        profile,
        format: format.value,
        since: chosen?.since ?? since.value,
        until: chosen?.until ?? (last.value && dayAfter(last.value)),
        carry: carry.value.split(",").map((name) => name.trim()),
      };
      const response = await download("backtest/export", query, `matches.${format.value}`);
      const notes = decodeURIComponent(response.headers.get("Streamer-Notes") ?? "");
      toast(`The matches are saved. ${notes}`, notes ? "warn" : "good");
    },
  });
}
