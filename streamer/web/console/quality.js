// Precision and recall on the feed. A figure never stands without its interval and its answers.
import { h } from "./dom.js";
import { count, percent } from "./format.js";
import { href, note } from "./widgets.js";

/** The upper bound is rounded up, so that the interval never looks narrower than it is. */
const interval = ({ low, high, answers }) =>
  `${percent(low)} to ${Math.ceil(high * 100 - 1e-9)}%, ${count(answers, "answer")}`;

/** For a table's cell. */
export const shortFigure = (figure) =>
  figure ? [percent(figure.estimate), h("p.small", null, interval(figure))] : "–";

/** A reply of /v1/quality. */
export function qualityFigures({ precision, recall, missing }, ...actions) {
  const figure = (term, given) =>
    h(
      "div",
      null,
      h("dt", null, term),
      h("dd.big", null, percent(given?.estimate)),
      h("dd.small", null, given ? interval(given) : "Not measured"),
    );
  return h(
    "div.quality",
    { role: "group", "aria-label": "Quality on the feed" },
    h("h3", null, "Quality on the feed"),
    h("dl", null, figure("Precision", precision), figure("Recall", recall)),
    h("p.small", null, missing || "From answers to documents drawn at random, with 95% intervals."),
    actions,
  );
}

/** `kind` is profile or group. */
export function checkLink(kind, name) {
  const target = href("review", { check: kind, name });
  const attributes = { href: target, "data-needs": "label", "data-key": `check ${name}` };
  return h("a.button", attributes, `Check this ${kind}`);
}

/** What a threshold gave on answers that the profiles had not learned, and any warning about it. */
export function heldOut(figures, coverage, results) {
  if (!figures) return [];
  const measured =
    figures.precision !== null &&
    figures.low !== null &&
    `On held-out examples, ${percent(figures.coverage)} ${coverage}, and ` +
      `${percent(figures.precision)} of the ${results} are right (${interval(figures)}).`;
  return [measured && h("p", null, measured), figures.warning && note("warn", figures.warning)];
}
