// The document that a `ReviewQueue` asks about, and the buttons and keys that answer.
import { fill, h } from "./dom.js";
import { shortcuts } from "./input.js";
import { state } from "./status.js";
import { keyButton, loading, name } from "./widgets.js";

/** Each choice is a label, a key, a style, and the pairs of profile and match that it sends. */
export const yesOrNo = (profile) => [
  ["Yes", "y", ".good", [[profile, true]]],
  ["No", "n", ".bad", [[profile, false]]],
];

export const belongsTo = (profile) => [
  "Does this belong to ",
  h("span.subject", null, name(profile)),
  "?",
];

export function questionArticle({ id }, question, content, ...actions) {
  const foot = h("footer.actions", null, h("bdi.origin.id", null, id), actions);
  const label = { "aria-label": `Document ${id}` };
  return h("article.review-item", label, h("h2", null, question), content, foot);
}

/** `article(item, signal)` draws the item on screen, and `nothing()` a queue that is empty. */
export function questionPanel(queue, choices, { article, nothing }, signal) {
  const current = h("div", { "aria-live": "polite", tabindex: -1 }, loading());
  const keys = {};
  const buttons = [...choices, ["Skip", "s", "", []]].map(([label, key, style, verdicts]) =>
    keyButton(keys, key, name(label), () => queue.answer(verdicts), style),
  );
  const undo = keyButton(keys, "u", "Undo", () => queue.undo(), ".quiet");
  if (state.user.role !== "read") shortcuts(keys, signal);
  let shown, showing;

  function draw() {
    const item = queue.current;
    for (const button of buttons) button.ariaDisabled = String(!queue.isReady);
    undo.ariaDisabled = String(!queue.steps.length);
    if (item && item === shown) return;
    shown = item;
    showing?.abort();
    showing = new AbortController();
    if (!item) return fill(current, item === null ? nothing() : loading());
    fill(current, article(item, AbortSignal.any([signal, showing.signal])));
    if (current.getBoundingClientRect().top < 0) current.scrollIntoView();
  }

  queue.onChange = draw;
  draw();
  const answers = h("div.answers", { "data-needs": "label" }, buttons, undo);
  return h("section.panel.review-panel", { "aria-label": "Question" }, current, answers);
}
