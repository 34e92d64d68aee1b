import { commandDialog, runCommand } from "../commands.js";
import { field } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, excerpt, number, percent } from "../format.js";
import { confirmEdit, editDraft, livePreview } from "../preview.js";
import { ruleText, weight } from "../rule-text.js";
import { steadyList } from "../steady.js";
import { action, badge, empty, href, panel, table, textInput } from "../widgets.js";
import { ruleHelp } from "./rule-help.js";

const FIRST = 12;
const COLUMNS = ["When the document has", "#Weight", "#Support", "#Yes", "Actions"];
const LEADS = {
  weighted: "A document's score adds up the rules that fit it, and the evidence of all its words.",
  rulesOnly: "A document's score adds up the rules that fit it.",
  hybrid: "A document matches when a rule with a weight above the threshold fits it.",
};
const TERMS =
  "Support is the number of examples that a rule fits, and Yes the share of those that were " +
  "answered yes. Learning never changes a pinned rule.";
const UNPINNED =
  "The rules are learned again, and this one stays only if the answers support it. " +
  "Without it, and before any other rule moves:";

export function rulesPanel(signal) {
  const [lead, body] = [h("span"), h("div")];
  const opened = new Set();
  let profile;
  let documents = new Map();
  let all = false;

  function draw() {
    if (!profile) return;
    const rules = profile.rules.toSorted(
      (a, b) => b.pinned - a.pinned || Math.abs(b.weight) - Math.abs(a.weight),
    );
    const shown = all ? rules : rules.slice(0, FIRST);
    const label = all ? "Show fewer" : `Show all ${count(rules.length, "rule")}`;
    const more = action(label, () => ((all = !all), draw()), { key: "more" });
    const foot = h("footer", null, h("p.small", null, TERMS), rules.length > FIRST && more);
    fill(lead, LEADS[isRulesOnly(profile) ? "rulesOnly" : profile.method]);
    fill(body, rules.length ? [table("rules", COLUMNS, shown.map(row)), foot] : none(profile.name));
  }

  function row(rule) {
    const marking = (mark) => ({
      command: "mark_rule",
      profile: profile.name,
      rule: rule.id,
      mark,
    });
    function mark(label, mark, done, key) {
      const question = {
        command: marking(mark),
        title: `${label} ${rule.text}?`,
        confirm: label,
        done,
      };
      // A pin keeps the rule as it is. Unpinning may lose it, so that is what is previewed.
      const mayGo = mark === "release" && { text: UNPINNED, draft: marking("disable") };
      const run = () => (mark === "pin" ? runCommand : confirmEdit)({ ...question, ...mayGo });
      const options = { style: ".quiet", key: `${key} ${rule.id}`, about: rule.text };
      return action(label, run, { ...options, needs: "admin" });
    }
    const examples = rule.examples.filter((id) => documents.has(id));
    const open = opened.has(rule.id);
    const toggle = action("Examples", () => (opened[open ? "delete" : "add"](rule.id), draw()), {
      style: ".quiet",
      key: `examples ${rule.id}`,
      about: `of ${rule.text}`,
    });
    toggle.ariaExpanded = String(open);
    const words = h("div.chips", null, ruleText(rule.text), rule.pinned && badge("Pinned", "info"));
    return [
      [
        words,
        open &&
          h(
            "ul.examples",
            null,
            examples.map((id) => example(id, documents.get(id))),
          ),
      ],
      weight(rule.weight, profile.method),
      number(rule.support),
      percent(rule.precision),
      h(
        "div.actions",
        null,
        examples.length > 0 && toggle,
        rule.pinned
          ? mark("Unpin", "release", "The rule is unpinned. Learning may change or drop it.", "pin")
          : mark("Pin", "pin", "The rule is pinned.", "pin"),
        mark(
          "Disable",
          "disable",
          "The rule is disabled, and will not be learned again.",
          "disable",
        ),
      ),
    ];
  }

  const actions = action("Add a rule", () => addRule(profile), { needs: "admin" });
  const mark = (shown) => [shown.method, shown.rules, isRulesOnly(shown)];
  const steady = steadyList(body, (shown) => ((profile = shown), draw()), signal, { mark });
  return {
    element: panel("Rules", { lead, actions }, steady.offer, body),
    show: steady.show,
    expect: steady.expect,
    showExamples: (shown) => ((documents = new Map(Object.entries(shown))), draw()),
  };
}

const isRulesOnly = ({ method, controls }) => method === "weighted" && controls.rules_only;

function example(id, { title, text }) {
  const heading = title && [h("strong", null, excerpt(title, 120)), " "];
  return h("li", { dir: "auto" }, heading, text, " ", h("bdi.origin", null, id));
}

function none(profile) {
  const review = h("a.button.primary", { href: href("review", { profile }) }, "Review documents");
  return empty(
    "review",
    "No rules yet",
    "Answer yes or no for a few documents, or add a rule.",
    review,
  );
}

function addRule({ name, method }) {
  const text = textInput({ spellcheck: "false" });
  const amount = h("input", { type: "number", step: "any" });
  const range =
    method === "hybrid" ? "It lies from 0 to 1." : "Below 0, it speaks against a match.";
  const command = () => ({
    command: "add_rule",
    profile: name,
    text: text.value,
    weight: amount.value ? amount.valueAsNumber : null,
  });
  const preview = livePreview(name, () => text.value.trim() && editDraft(command()));
  text.oninput = amount.oninput = preview.update;
  return commandDialog({
    title: "Add a rule",
    text: "It is pinned: learning works around it and never changes it.",
    fields: [
      field("Rule", text, "Join words with AND, OR and NOT. Quotes make a phrase."),
      ruleHelp(),
      field("Weight", amount, `Leave it empty for a rule that matches on its own. ${range}`),
      preview.element,
    ],
    confirm: "Add rule",
    command,
    done: "The rule is added.",
  });
}
