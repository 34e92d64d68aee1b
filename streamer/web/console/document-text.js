// A document's text with its matched words and expansions marked.
// Offsets count code points, so the text is cut as an array of those, never as a string.
import { fill, h } from "./dom.js";

const CLIP_POINTS = 700;
const STRONGEST_WORDS = 5;
const LEAST_WORD_WEIGHT = 0.05;

/**
 * The title and the text, expanded or as written. Long text is clipped until it is asked for.
 * `spans` are the matched words; one with `against` speaks against the match.
 */
export function documentText(
  document,
  { expansions = [], spans = [], original, clip = CLIP_POINTS },
) {
  const marked = (field, limit) => {
    const own = (items) => items.filter((item) => item.field === field);
    return markText(document[field] ?? "", own(expansions), own(spans), original, limit);
  };
  const { nodes, clipped } = marked("text", clip);
  const onclick = () => {
    fill(body, marked("text", Infinity).nodes);
    body.focus({ preventScroll: true });
  };
  const more = clipped && ["… ", h("button.link", { type: "button", onclick }, "Show all")];
  const body = h("p.text", { dir: "auto", tabindex: -1 }, nodes, more);
  const title = marked("title", clip);
  return [
    document.title && h("p.title", { dir: "auto" }, title.nodes, title.clipped && "…"),
    document.text || document.title ? body : h("p.muted", null, "This document is empty."),
  ];
}

export function legend(against) {
  return h(
    "p.legend",
    null,
    h("span", null, h("mark", null, "word"), " speaks for a match"),
    against && h("span", null, h("mark.against", null, "word"), " speaks against"),
    h("span", null, h("span.expansion", null, "word"), " expanded abbreviation"),
  );
}

/** The few words that weigh most in one explained profile's word evidence. */
export const strongestWords = (explained) =>
  (explained?.evidence?.overruled ? [] : (explained?.evidence?.words ?? []))
    .filter(({ weight }) => Math.abs(weight) >= LEAST_WORD_WEIGHT)
    .slice(0, STRONGEST_WORDS);

/** Where one explained profile's rules and strongest words are in the text. */
export const explainedSpans = (explained) =>
  [...(explained?.rules ?? []), ...strongestWords(explained)].flatMap(({ spans, weight }) =>
    spans.map((span) => ({ ...span, against: weight < 0 })),
  );

function markText(text, expansions, spans, original, limit) {
  const points = Array.from(text);
  const length = Math.min(points.length, limit);
  const tones = new Uint8Array(points.length);
  // Where rules disagree about a word, it shows as speaking for the match.
  for (const { start, end, against } of spans) if (against) tones.fill(1, start, end);
  for (const { start, end, against } of spans) if (!against) tones.fill(2, start, end);
  const starts = new Map(expansions.map((expansion) => [expansion.start, expansion]));
  const nodes = [];
  let at = 0;
  while (at < length) {
    const expansion = starts.get(at);
    let end = expansion?.end ?? at + 1;
    while (!expansion && end < length && tones[end] === tones[at] && !starts.has(end)) end++;
    const piece = expansion ? abbreviation(expansion, original) : points.slice(at, end).join("");
    const tone = expansion ? Math.max(...tones.subarray(at, end)) : tones[at];
    nodes.push(tone ? h(tone === 1 ? "mark.against" : "mark", null, piece) : piece);
    at = end;
  }
  return { nodes, clipped: at < points.length };
}

function abbreviation({ short, long }, original) {
  if (original) return h("abbr.expansion", { title: long }, short);
  return h("span.expansion", { title: `Written as ${short}` }, inCaseOf(short, long));
}

function inCaseOf(short, long) {
  if (short === short.toLowerCase()) return long;
  if (short.length > 1 && short === short.toUpperCase()) return long.toUpperCase();
  return long.replace(/^./u, (first) => first.toUpperCase());
}
