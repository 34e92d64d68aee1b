// One scored document in the live feed.
import { labelDialog } from "./answers/dialog.js";
import { cardAnswers } from "./answers/standing.js";
import { documentText } from "./document-text.js";
import { fill, h } from "./dom.js";
import { moment } from "./format.js";
import { explainLink } from "./opened-document.js";
import { scoringProfiles } from "./status.js";
import { action, choiceBadges, scoreChip } from "./widgets.js";

const NEAR_MISSES = 2;
const NEAR = 0.25;

/**
 * An entry of /v1/scores. `show(original)` picks the text's form, and `showAnswers` takes labels.
 * `filtered()` is the profile that the feed is narrowed to, if any.
 */
export function feedCard({ at, score, document, spans }, original, filtered) {
  const item = { document: document ?? { id: score.id }, source: score.source };
  const [body, answers] = [h("div.document"), cardAnswers(() => item)];
  const flip = h("button.quiet", { type: "button", onclick: () => show(!original) });
  function show(asWritten) {
    original = asWritten;
    fill(flip, original ? "Show expanded" : "Show original");
    const missing = h("p.muted", null, "This score was published without its text.");
    const view = { expansions: score.expansions, spans, original };
    fill(body, document ? documentText(document, view) : missing);
  }
  show(original);

  const scores = new Map(Object.entries(score.scores ?? {}));
  const misses = [...scores].filter(
    ([profile, value]) => value >= NEAR && !score.labels.includes(profile),
  );
  misses.sort((a, b) => b[1] - a[1]);
  const chips = [
    choiceBadges(score.choices),
    score.labels.map((profile) => scoreChip(profile, scores.get(profile), true)),
    !score.labels.length && h("span.small", null, "No match"),
    misses.slice(0, NEAR_MISSES).map(([profile, value]) => scoreChip(profile, value, false)),
  ];
  const likeliest = () =>
    [filtered(), ...score.labels, ...misses.map(([profile]) => profile)].find((profile) =>
      scoringProfiles().some((each) => each.name === profile),
    );
  const actions = document && [
    score.expansions?.length > 0 && flip,
    explainLink(item),
    action("Label", () => labelDialog(item, likeliest()), {
      style: ".quiet",
      key: score.id,
      needs: "label",
    }),
  ];
  const origin = [h("bdi", null, score.id), " · ", h("time", { datetime: at }, moment(at))];
  const header = h(
    "header",
    null,
    h("div.chips", null, chips),
    h("div.actions", null, h("p.origin", null, origin), actions),
  );
  const element = h(
    "article.panel.card",
    { "aria-label": `Document ${score.id}` },
    header,
    body,
    answers.element,
  );
  return { id: score.id, element, show, showAnswers: answers.show };
}
