import { h } from "./dom.js";
import { count, percent, signed } from "./format.js";

const PIECES =
  /"(?:[^"]|"")*"|`[^`]*`|NUMBER OF \S+ DIGITS?|HAS (?:CODE |STACK )?[A-Z]+|IN TITLE|[()]|[^\s()]+/g;
const SYMBOLS = /^(?:[()]|[<>!]?=|[<>])$/;
const OPERATORS = new Map([
  ["AND", "and"],
  ["OR", "or"],
  ["NOT", "not"],
  ["IN TITLE", "in the title"],
  ["TWICE", "at least twice"],
  ["AFFIRMED", "affirmed"],
  ["NEGATED", "negated"],
]);

/** A rule's text, with its words set off from the grammar between them. */
export function ruleText(text) {
  const pieces = (text.match(PIECES) ?? []).map((piece) => {
    if (OPERATORS.has(piece)) return h("span.operator", null, OPERATORS.get(piece));
    if (SYMBOLS.test(piece)) return h("span.operator", null, piece);
    const [, distance] = piece.match(/^NEAR\/(\d+)$/) ?? [];
    if (distance) return h("span.operator", null, `within ${count(Number(distance), "word")} of`);
    return h("bdi.term", null, termText(piece));
  });
  return h(
    "span.rule-text",
    { title: text },
    pieces.map((piece, i) => [i > 0 && " ", piece]),
  );
}

function termText(piece) {
  if (piece.startsWith("NUMBER OF")) return `a ${piece.toLowerCase()}`;
  if (piece.startsWith("HAS ")) return `any ${piece.slice(4).toLowerCase()}`;
  return piece.replace(/^["`]|["`]$/g, "").replaceAll('""', '"');
}

/** Under `hybrid` a weight is how often the rule is right. Otherwise it adds to the score. */
export function weight(value, method) {
  const text = method === "hybrid" ? percent(value) : signed(value);
  return h(value < 0 ? "span.weight.against" : "span.weight", null, text);
}
