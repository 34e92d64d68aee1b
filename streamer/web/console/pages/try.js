import { labelDialog } from "../answers/dialog.js";
import { liveAnswerRows } from "../answers/standing.js";
import { answersMark } from "../answers/store.js";
import { post } from "../api.js";
import { field } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, percent } from "../format.js";
import { keepDraft, loadDraft } from "../opened-document.js";
import { ruleText, weight } from "../rule-text.js";
import { follow, state } from "../status.js";
import { documentText, explainedSpans, legend, strongestWords } from "../document-text.js";
import {
  action,
  badge,
  choiceBadges,
  empty,
  href,
  loading,
  name,
  note,
  pageHead,
  panel,
  resource,
} from "../widgets.js";

const LEAD = "Paste a text to see its labels, and the reasons for them. streamer stores nothing.";
const FIRST = 6;
const BLANK = { title: "", text: "" };

export default {
  title: "Try it",
  icon: "try",
  render: tryPage,
};

function tryPage(query, signal) {
  const body = h("div", null, loading());
  const show = ({ opened, draft }) =>
    signal.aborted || fill(body, workspace(opened, draft, signal));
  const found = resource(
    () => loadDraft(query),
    show,
    () => show({ draft: BLANK }),
  );
  found.refresh();
  return [pageHead("Try it", LEAD), found.problem, body];
}

/** `draft` is the document in the form, and `opened` the item that another page sent, if any. */
function workspace(opened, draft, signal) {
  const title = h("input", { type: "text", value: draft.title, dir: "auto" });
  const text = h("textarea", { rows: 7, dir: "auto" }, draft.text);
  const [reading, scores, identity, answers] = [h("div"), h("div"), h("div"), h("div")];
  let answersOf, showing;
  let chosen, timer, labelButton;
  let all = false;

  function showAnswers(item) {
    if (answersOf === (answersOf = item?.document.id)) return;
    showing?.abort();
    showing = new AbortController();
    fill(answers, item && liveAnswerRows(item, AbortSignal.any([signal, showing.signal])));
  }

  /** Until the form's text is explained, the button would label the text before it. */
  function holdLabelling() {
    if (labelButton) labelButton.disabled = true;
  }

  function draw({ document, explanation }) {
    // A pasted text has no id of its own, and is known by the one that its explanation gives.
    const pasted = { document: { ...document, id: explanation?.id } };
    const item = document === opened?.document ? opened : pasted;
    showAnswers(explanation && item);
    if (!explanation) {
      fill(reading);
      const advice = "Type or paste a text. Its explanation appears here as you write.";
      return fill(scores, h("div.panel", null, empty("try", "Nothing to explain yet", advice)));
    }
    const { profiles, expansions } = explanation;
    const current = profiles.find(({ profile }) => profile === chosen) ?? profiles[0];
    const again = () => draw({ document, explanation });
    const rows = (all ? profiles : profiles.slice(0, FIRST)).map((each) =>
      scoreRow(each, each === current, () => ((chosen = each.profile), again())),
    );
    const more = action(
      `Show all ${count(profiles.length, "profile")}`,
      () => ((all = true), again()),
    );
    const list = [
      h("ul.score-list", null, rows),
      !all && profiles.length > FIRST && h("footer", null, more),
    ];
    const none = empty(
      "profiles",
      "No profile scores yet",
      "Label this text to start a profile from it.",
    );
    const actions = action("Label this text", () => labelDialog(item, current?.profile), {
      needs: "label",
    });
    labelButton = actions;
    if (document !== draft) holdLabelling();
    fill(
      scores,
      panel(
        "Scores",
        { actions },
        answers,
        explanation.choices && h("div.chips", null, choiceBadges(explanation.choices)),
        current ? list : none,
      ),
    );
    const { cleaned_title: title = document.title, cleaned_text: text = document.text } =
      explanation;
    const read = { title, text };
    const marked = documentText(read, { expansions, spans: explainedSpans(current), clip: 3000 });
    fill(
      reading,
      panel(
        "How it was read",
        {},
        h("div.document", null, marked),
        legend(true),
        expanded(expansions),
      ),
    );
  }

  const explained = resource(
    async () => {
      const document = draft;
      const blank = !(document.title + document.text).trim();
      return { document, explanation: blank ? null : await post("explain", document) };
    },
    draw,
    () => (fill(reading), fill(scores)),
  );
  follow(explained, () => [state.status.glossary_version, answersMark()], signal);
  // A form gives every line break as \n, so the texts are compared as the form holds them.
  const typed = () => ({ title: title.value, text: text.value });
  const unedited = h("textarea", null, opened?.document.text).value;
  const isEdited = () =>
    text.value !== unedited || title.value !== (opened.document.title ?? "").replace(/[\r\n]/g, "");
  function onInput() {
    if (!(title.value + text.value)) opened = null;
    const { fields, time } = opened?.document ?? {};
    draft = opened && !isEdited() ? opened.document : { ...typed(), fields, time };
    holdLabelling();
    identify();
    clearTimeout(timer);
    timer = setTimeout(explained.refresh, 200);
  }
  function restore() {
    [title.value, text.value] = [opened.document.title ?? "", opened.document.text];
    onInput();
  }
  function identify() {
    keepDraft(opened, draft);
    fill(identity, opened && origin(opened.document, draft !== opened.document && restore));
  }
  title.oninput = text.oninput = onInput;
  identify();

  const form = h("div.panel", null, field("Title (optional)", title), field("Text", text));
  const columns = [
    h("div.stack", null, identity, form, reading),
    h("div.stack", null, explained.problem, scores),
  ];
  return h("div.halves", null, columns);
}

function origin(document, restore) {
  const id = h("strong", null, h("bdi", null, document.id));
  if (!restore)
    return note("plain", h("span", null, "This is document ", id, ". A label applies to it."));
  const words = [
    "You have edited the text, so it is no longer document ",
    id,
    ". A label applies to the new text only.",
  ];
  return note("warn", h("span", null, words), action("Restore its text", restore));
}

function scoreRow(explained, open, choose) {
  const { profile, score, match, threshold, method } = explained;
  const mark =
    method === "weighted" && h("span.threshold-mark", { style: { left: `${threshold * 100}%` } });
  const bar = h(
    match ? "span.meter.matched" : "span.meter",
    null,
    h("span.level", { style: { width: `${score * 100}%` } }),
    mark,
  );
  const summary = h(
    "button.score-row",
    { type: "button", onclick: choose, "aria-expanded": open, "data-key": profile },
    h(
      "span.chips",
      null,
      name(profile),
      match && badge("Match", "good"),
      explained.answered && badge("Answered", "info"),
    ),
    bar,
    h("span.weight", null, percent(score)),
  );
  return h("li", null, summary, open && breakdown(explained));
}

function breakdown(explained) {
  const { profile, method, score, threshold, match, answered } = explained;
  const { rules, evidence, meaning, bias, log_odds: total, arithmetic } = explained;
  const line = (what, value) => h("li", null, what, weight(value, method));
  // A profile with no rules yet is listed only for its answer, and has no arithmetic.
  const weighted = method === "weighted" && bias != null;
  const lines = [
    weighted && line(h("span.muted", null, "Starting weight"), bias),
    rules.map((rule) => line(ruleText(rule.text), rule.weight)),
    evidence && line(wordEvidence(explained), evidence.weight),
    meaning && line(nearestExamples(meaning), meaning.weight),
    weighted && line(h("strong", null, "Total"), total),
  ];
  const by = explained.answered_by ?? "a person";
  const alone =
    answered?.rules_score == null
      ? "The profile has no rules yet."
      : `Without it the score is ${percent(answered.rules_score)}.`;
  const reason = answered
    ? `The score follows a ${answered.match ? "yes" : "no"} for this text, by ${by}. ${alone} `
    : weighted
      ? `That makes a score of ${percent(score)}, which ${match ? "reaches" : "is under"} the threshold of ${percent(threshold)}. `
      : `${match ? "A" : "No"} rule above the threshold of ${percent(threshold)} fits. `;
  const link = h("a", { href: href("profiles", { profile }) }, "Edit the rules");
  return h(
    "div.breakdown",
    null,
    h("ul.rows", null, lines),
    h("p", null, !rules.length && weighted && "No rule fits. ", reason, link),
    h("p.small", null, h("code", null, arithmetic)),
  );
}

function wordEvidence(explained) {
  const chips = strongestWords(explained).map((word) =>
    h("span.chip", null, h("bdi", null, word.text.replaceAll('"', "")), " ", weight(word.weight)),
  );
  const detail = explained.evidence.overruled
    ? "A pinned rule overrules them."
    : chips.length > 0 && ["Strongest:", chips];
  return h("div", null, "All the words together", detail && h("div.chips.small", null, detail));
}

function nearestExamples({ nearest }) {
  const chip = ({ id, match }) =>
    h("a.chip", { href: href("try", { id }) }, h("bdi", null, id), match ? ": yes" : ": no");
  const examples = nearest.length > 0 && h("div.chips.small", null, "Nearest:", nearest.map(chip));
  return h("div", null, "Its meaning", examples);
}

function expanded(expansions) {
  const distinct = new Map(expansions.map((each) => [`${each.short} ${each.long}`, each]));
  const chips = [...distinct.values()].map(({ short, long, confidence }) =>
    h(
      "span.chip",
      { title: `Confidence ${percent(confidence)}` },
      h("bdi.short", null, short),
      " ",
      h("bdi", null, long),
    ),
  );
  return chips.length > 0 && h("div.chips", null, chips);
}
