// The latest answers in the review queue, each with what it changed.
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { excerpt } from "../format.js";
import { changesSince } from "../preview.js";
import { changes } from "../rule-changes.js";
import { statusOf } from "../status.js";
import { badge, href, panel } from "../widgets.js";
import { answerBadge } from "./standing.js";

const SHOWN = 4;

export function answerLog(profile) {
  const hint = h("p.muted", null, "Answer for a document, and see here what it changes.");
  const list = h("ol.answer-log", { "aria-live": "polite" });
  const all = h("a.button.quiet", { href: href("answers", { profile }) }, "All answers");
  let reported = 0;

  /** A null `match` is an undo. `saving` resolves to a sentence on the outcome. */
  async function add(document, match, saving) {
    const version = statusOf(profile)?.version ?? 0;
    const outcome = h("div.outcome", null, h("p.loading", null, "Saving…"));
    const subject = h("bdi", null, excerpt(document.title || document.text || document.id, 60));
    const answer = match === null ? badge("Undone") : answerBadge(match);
    const entry = h("li", null, h("p.subject", null, answer, subject), outcome);
    hint.remove();
    list.prepend(entry);
    list.children[SHOWN]?.remove();
    try {
      fill(outcome, h("p.muted", null, await saving));
    } catch (failure) {
      if (match === null) answer.replaceWith(badge("Not undone", "bad"));
      return fill(outcome, h("p.error", null, `Not confirmed. ${failure.message}`));
    }
    // The rule changes are an extra: the answer is saved, whether or not they can be read.
    outcome.append(...(await ruleChanges(version).catch(() => [])));
  }

  async function ruleChanges(version) {
    const [now] = (await get("profiles", { profile })).profiles;
    const old = Math.max(version, reported);
    if (now.version <= old) return [];
    reported = now.version;
    const comparison = await get("profiles/comparison", { profile, old, new: now.version });
    const others = await changesSince(profile, old, "other recent document").catch(() => null);
    return [
      h("div", null, changes(comparison, now.method, 2)),
      others && h("details", null, h("summary", null, others.title), others.element),
    ].filter(Boolean);
  }

  return { element: panel("What was learned", { actions: all }, hint, list), add };
}
