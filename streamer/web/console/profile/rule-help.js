// What a rule can say, by example.
import { h } from "../dom.js";
import { table } from "../widgets.js";

const EXAMPLES = [
  ["refund", "The word, in any of its forms"],
  ['"gift card"', "The words in a row"],
  ["(refund OR repay) AND NOT voucher", "One of the first two, without the third"],
  ["refund IN TITLE", "The word in its title"],
  ["refund TWICE", "The word at least twice"],
  ["valve NEAR/3 stuck", "Both, within three words, in either order"],
  ["AFFIRMED smoke", "“Smoke was seen”, but not only “no smoke”"],
  ["NEGATED smoke", "“No smoke”, or “without any smoke”"],
  ["hydraul*", "A word that starts so"],
  ["*rechnung*", "A word with this part"],
  ["shoulder~", "The word, or a misspelling of it"],
  ["HAS STACK TRACE", "One of these. Also URL, EMAIL, PATH, HASH and CODE BLOCK."],
  ["NUMBER OF 4 DIGITS", "Such a number"],
  ["amount >= 250", "A field with such a value. Also =, !=, <, <= and >."],
];

export function ruleHelp() {
  const rows = EXAMPLES.map(([rule, meaning]) => [h("code", null, rule), meaning]);
  const examples = table("small", ["Write", "For a document that has"], rows);
  return h("details", null, h("summary", null, "What a rule can say"), examples);
}
