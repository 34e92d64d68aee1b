// What differs between two versions of a profile.
import { h } from "./dom.js";
import { count, percent, signed } from "./format.js";
import { ruleText, weight } from "./rule-text.js";
import { badge } from "./widgets.js";

const listed = (texts) => texts.join(", ") || "none";
const OPTIONS = {
  status: ["Status", String],
  method: ["Method", String],
  threshold: ["Threshold", percent],
  precision: ["Precision", (share) => (share ? percent(share) : "none")],
  bias: ["Starting weight", signed],
  negations: ["Absent words", (allowed) => (allowed ? "allowed" : "not allowed")],
  rules_only: ["Rules alone", (alone) => (alone ? "yes" : "no")],
  half_life: ["Half-life", (seconds) => (seconds ? count(seconds / 86_400, "day") : "none")],
  banned: ["Banned", listed],
  pinned: ["Pinned", listed],
  disabled: ["Disabled", listed],
};

/** The changes as a list. `method` is the new version's. With `most`, only so many of each kind, and no options. */
export function changes({ added, removed, reweighted, options }, method, most = Infinity) {
  const row = (label, what, value) => h("li", null, label, what, h("span.amount", null, value));
  const oldMethod = options.method?.old ?? method;
  const shift = (before, after) => [before, " → ", after];
  const rules = (kind, word, tone) =>
    kind.slice(0, most).map((rule) => {
      const now = weight(rule.weight, kind === removed ? oldMethod : method);
      const value = "old_weight" in rule ? shift(weight(rule.old_weight, oldMethod), now) : now;
      return row(badge(word, tone), ruleText(rule.text), value);
    });
  const settings = Object.entries(most === Infinity ? options : {}).map(([option, change]) => {
    const [title, say] = OPTIONS[option] ?? [option, String];
    return row(
      badge("Set", "info"),
      h("span", null, title),
      shift(say(change.old), say(change.new)),
    );
  });
  const rows = [
    settings,
    rules(added, "New", "good"),
    rules(removed, "Gone", "bad"),
    rules(reweighted, "Moved", "plain"),
  ].flat();
  if (!rows.length) return h("p.muted", null, "No rule changed.");
  const rest = added.length + removed.length + reweighted.length + settings.length - rows.length;
  return [
    h("ul.changes", null, rows),
    rest > 0 && h("p.muted", null, `and ${count(rest, "more change")}`),
  ];
}
