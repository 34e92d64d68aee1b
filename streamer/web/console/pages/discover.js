import { get } from "../api.js";
import { runCommand } from "../commands.js";
import { field, formDialog } from "../dialog.js";
import { fill, h, svg } from "../dom.js";
import { count, moment, number } from "../format.js";
import { createProfile, splitKeywords } from "../profile/create.js";
import {
  action,
  badge,
  empty,
  href,
  name,
  note,
  pageHead,
  panel,
  resource,
  textInput,
} from "../widgets.js";

const LEAD = "What the documents that no profile matches are about, and what is new among them.";
const ICON = "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L21 21";
const SEARCH_SECONDS = 600;

export default { title: "Discover", icon: ICON, render: discoverPage };

// The page never redraws by itself, since a new grouping would move the buttons under the pointer.
function discoverPage() {
  const body = h("div.stack", null, h("p.loading", null, "Grouping the documents…"));
  let fresh;
  const subjects = resource(() => get("discover", { fresh }, SEARCH_SECONDS), draw, () => fill(body));

  function draw(result) {
    const dismiss = (topic) =>
      setDismissed(topic.keywords, false, ({ dismissed }) => {
        draw({ ...result, dismissed, topics: result.topics.filter((other) => other !== topic) });
        return `Dismissed ${topic.name}. You can restore it at the foot of this page.`;
      });
    const restore = (keywords) =>
      setDismissed(keywords, true, () => subjects.refresh().then(() => "Restored the subject."));
    const { topics, grouped, documents, dismissed } = result;
    const cards = topics.map((topic) => subjectPanel(topic, result.periods, dismiss));
    const scope = `${number(grouped)} of ${count(documents, "document")} had no match`;
    fill(
      body,
      h("p.muted", null, `${scope} at ${moment(result.at)}.`, ...result.notes.map((n) => ` ${n}`)),
      result.surges.map(surgeNote),
      cards.length
        ? h("div.subjects", null, cards)
        : empty(ICON, "No subjects", "They appear when several unmatched documents are alike."),
      dismissed.length > 0 && dismissedPanel(dismissed, restore),
    );
  }

  function searchAgain() {
    fresh = true;
    return subjects.refresh();
  }

  subjects.refresh();
  return [pageHead("Discover", LEAD, action("Search again", searchAgain)), subjects.problem, body];
}

function setDismissed(keywords, undo, done) {
  const confirm = undo ? "Restore" : "Dismiss";
  const command = { command: "dismiss_subject", keywords, undo };
  return runCommand({ title: `${confirm} the subject?`, confirm, command, done });
}

const riseText = ({ recent, since, expected }) =>
  `${number(recent)} since ${moment(since)}, where its past suggests ${number(expected)}.`;

function surgeNote(surge) {
  const link = h("a", { href: href("profiles", { profile: surge.profile }) }, name(surge.profile));
  return note("warn", h("span", null, "The matches of ", link, ` surge: ${riseText(surge)}`));
}

const chips = (keywords) => keywords.map((keyword) => h("span.chip", null, name(keyword)));

function subjectPanel(topic, periods, dismiss) {
  const about = { about: topic.name, needs: "admin" };
  const typical = ({ title, text }) => h("li", { dir: "auto" }, title && `${title}: `, text);
  return panel(
    topic.name,
    { lead: `${count(topic.size, "document")}, ${(100 * topic.share).toFixed(1)}%` },
    topic.emerging && h("p", null, badge("Emerging", "warn"), ` ${riseText(topic.rise)}`),
    periods.length > 1 && chart(topic, periods),
    h("div.chips", { role: "group", "aria-label": "Keywords" }, chips(topic.keywords)),
    h("ul.subject-typical", { "aria-label": "Typical documents" }, topic.typical.map(typical)),
    h(
      "div.chips",
      null,
      action("Make it a profile", () => makeProfile(topic), about),
      action("Dismiss", () => dismiss(topic), { ...about, style: ".quiet" }),
    ),
  );
}

function chart({ counts, emerging }, periods) {
  const shares = counts.map((each, n) => each / (periods[n].documents || 1));
  const highest = Math.max(...shares) || 1;
  const bar = ({ period, documents }, x) =>
    svg(
      "rect",
      { x, width: 0.8, y: 1 - shares[x] / highest, height: shares[x] / highest },
      svg("title", null, `${period}: ${number(counts[x])} of ${number(documents)}`),
    );
  const caption = `Its share from ${periods[0].period} to ${periods.at(-1).period}, UTC`;
  const frame = { viewBox: `0 0 ${periods.length} 1`, preserveAspectRatio: "none" };
  return h(
    emerging ? "figure.subject-chart.emerging" : "figure.subject-chart",
    null,
    svg("svg", { ...frame, "aria-hidden": true }, periods.map(bar)),
    h("figcaption.small.muted", null, caption),
  );
}

function makeProfile(topic) {
  const title = textInput({ value: topic.name.split(", ")[0] });
  const keywords = textInput({ value: topic.keywords.join(", ") });
  return formDialog({
    title: "Make it a profile",
    text: "It matches at once. Review then opens, and each answer there improves it.",
    fields: [field("Name", title), field("Keywords", keywords, "Any one of them makes a match.")],
    confirm: "Create",
    submit: () => createProfile({ profile: title.value, keywords: splitKeywords(keywords.value) }),
  });
}

function dismissedPanel(dismissed, restore) {
  const row = (keywords) =>
    h(
      "div.chips",
      null,
      chips(keywords),
      action("Restore", () => restore(keywords), { about: keywords.join(", "), needs: "admin" }),
    );
  return panel("Dismissed", { lead: "These raise no alerts." }, dismissed.map(row));
}
