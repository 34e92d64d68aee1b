// An audit of a profile or a group: documents drawn at random, with no hint of their scores.
import { afterUndo } from "./answers/standing.js";
import { answersMark, retraction, saveAnswer } from "./answers/store.js";
import { get, post } from "./api.js";
import { documentText } from "./document-text.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { shortcuts } from "./input.js";
import { qualityFigures } from "./quality.js";
import { follow, state } from "./status.js";
import { attempt, empty, href, loading, name, pageHead, resource } from "./widgets.js";

const DRAWS = 45;
const LEAD = "Answer for documents drawn at random. The scores are hidden, so as not to sway you.";

export function checkPage({ check, name: title }, signal) {
  const subject = check === "group" ? { group: title } : { profile: title };
  const current = h("div", { "aria-live": "polite", "data-key": "question" }, loading());
  const buttons = h("div.answers", { "data-needs": "label" });
  const figures = h("div.panel", null, loading());
  const keys = {};
  /** For each document that is done, the labels that were saved. */
  const done = [];
  let items, choices, busy;

  /** The document stays until its answer is saved, and takes no second one meanwhile. */
  async function step(work) {
    if (busy) return;
    busy = buttons.ariaBusy = "true";
    await attempt(work);
    busy = buttons.ariaBusy = null;
    draw();
  }

  async function answer(answers) {
    const item = items[done.length];
    if (!item) return;
    const save = async ([profile, match]) => ({
      ...(await saveAnswer(item, profile, match)).label,
      profile,
    });
    done.push(await Promise.all(answers.map(save)));
  }

  async function undo() {
    const labels = done.at(-1) ?? [];
    await Promise.all(labels.map((label) => post("commands", retraction(label))));
    done.pop();
    return labels.length > 0 && afterUndo(labels[0], "Your answer is withdrawn.");
  }

  function button(label, key, style, work) {
    const onclick = () => step(work);
    if (key) keys[key.toLowerCase()] = onclick;
    const hint = key && h("kbd", { "aria-hidden": true }, key);
    return h(`button${style}`, { type: "button", onclick }, name(label), hint);
  }

  function draw() {
    const item = items[done.length];
    if (!item) {
      const advice = items.length
        ? "For narrower intervals, draw more."
        : "Every kept document has an answer already.";
      const more = h("button", { type: "button", onclick: drawn.refresh }, "Draw more");
      return fill(current, empty("review", "Nothing more to check", advice, more));
    }
    const { id } = item.document;
    const question = subject.group
      ? "Which profile does this belong to?"
      : ["Does this belong to ", h("span.subject", null, name(title)), "?"];
    const article = h(
      "article.review-item",
      { "aria-label": `Document ${id}` },
      h("h2", null, question),
      h("p.muted", null, `${done.length + 1} of ${count(items.length, "document")}`),
      h("div.document", null, documentText(item.document, { clip: 2000 })),
      h("footer.actions", null, h("bdi.origin.id", null, id)),
    );
    fill(current, article);
  }

  const drawn = resource(
    async () => {
      const { documents } = await get("review", { ...subject, audit: true, limit: DRAWS });
      choices ??= subject.group ? await groupChoices(title) : profileChoices(title);
      return documents;
    },
    (documents) => {
      items = [...(items ?? []).slice(0, done.length), ...documents];
      fill(
        buttons,
        choices.map(([label, key, style, given]) => button(label, key, style, () => answer(given))),
        button("Skip", "S", "", () => answer([])),
        button("Undo", "U", ".quiet", undo),
      );
      draw();
    },
    () => fill(current),
  );
  drawn.refresh();
  const quality = resource(
    () => get("quality", subject),
    (reply) => fill(figures, qualityFigures(reply)),
  );
  follow(quality, () => [answersMark(), Date.now()], signal);
  if (state.user.role !== "read") shortcuts(keys, signal);

  const back = { href: subject.group ? href("groups") : href("profiles", subject) };
  const question = h("section.panel.review-panel", { "aria-label": "Question" }, current, buttons);
  const columns = [
    h("div.stack", null, drawn.problem, question),
    h("div.stack", null, quality.problem, figures),
  ];
  return [
    pageHead(["Check ", name(title)], LEAD, h("a.button", back, "Done")),
    h("div.split", null, columns),
  ];
}

/** Each choice is a label, a key, a style, and the pairs of profile and verdict that it sends. */
const profileChoices = (profile) => [
  ["Yes", "Y", ".yes", [[profile, true]]],
  ["No", "N", ".no", [[profile, false]]],
];

async function groupChoices(title) {
  const { all, profiles } = (await get("groups")).groups.find((group) => group.name === title);
  const none = all ? [[null, false]] : profiles.map((profile) => [profile, false]);
  return [
    ...profiles.map((profile, i) => [profile, i < 9 && String(i + 1), "", [[profile, true]]]),
    ["None of these", "N", ".no", none],
  ];
}
