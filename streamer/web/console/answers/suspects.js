// The answers that the other answers contradict, for a person to settle.
import { get } from "../api.js";
import { documentText } from "../document-text.js";
import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { action, empty, href, loading, name, pageHead, resource } from "../widgets.js";
import { answerBadge, answerFor, author } from "./standing.js";
import { answeredItem, saveAnswer } from "./store.js";

const LEAD = "The other answers contradict these, the likeliest mistakes first. Settle each one.";
const IMPLIED = "implied by a yes for another profile of its group";
const LIMIT = 50;
const SHOWN_CHARACTERS = 4000;

/** The list is asked for once: finding it takes a cross-validation, and no card may move. */
export function suspectsPage({ profile }) {
  const list = h("div.stack", null, loading());
  const none = empty("review", "No doubtful answers", "None is clearly at odds with the others.");
  const query = { profile, suspect: true, limit: LIMIT, max_characters: SHOWN_CHARACTERS };
  const found = resource(
    () => get("labels", query),
    ({ labels }) => fill(list, labels.length ? labels.map(card) : none),
    () => fill(list),
  );
  found.refresh();
  const title = ["Doubtful answers", profile && [" for ", name(profile)]];
  const actions = [
    action("Look again", found.refresh),
    h("a.button", { href: href("answers", { profile }) }, "All answers"),
  ];
  return [pageHead(title, LEAD, actions), found.problem, list];
}

function card(label) {
  const { id, title, text, suspect } = label;
  const { profile, answer, score } = suspect;
  const state = h("p.chips");
  const show = (match, ...words) => fill(state, answerBadge(match), name(profile), words);
  function settle(words, match) {
    async function save() {
      const { summary } = await saveAnswer(await answeredItem(id), profile, match);
      show(match, h("span.origin", null, "settled by you"));
      return summary;
    }
    return action(words, save, { needs: "label", style: ".quiet" });
  }
  const isSaid = answerFor([{ ...label, overruled: null }], profile) === answer;
  show(answer, h("span.origin", null, isSaid ? author(label) : IMPLIED));
  const actions = h("div.actions", null, settle("It belongs", true), settle("It does not", false));
  return h(
    "article.panel.card",
    { "aria-label": `Document ${id}` },
    h("header", null, h("bdi.origin", null, id), actions),
    h("div.document", null, documentText({ title, text }, {})),
    state,
    h("p.small", null, `Learned without this answer, the profile scores it ${percent(score)}.`),
  );
}
