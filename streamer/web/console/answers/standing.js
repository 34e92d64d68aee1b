// The answers that stand for a document, as cards and dialogs show them.
import { commandDialog, runCommand } from "../commands.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { offeringChanges } from "../preview.js";
import { follow } from "../status.js";
import { action, attempt, badge, name, resource } from "../widgets.js";
import {
  afterOwnAnswers,
  answersChanged,
  answersMark,
  isOwn,
  retraction,
  saveAnswer,
  standingLabels,
} from "./store.js";

const CAUSES = {
  label: "another answer for this document",
  group: "a yes for another profile of its group",
  text: "the answer for another document with the same text",
};

export const answerBadge = (match) => (match ? badge("Yes", "good") : badge("No", "bad"));

/** Save an answer. Resolves to a message on what it changed. */
export function correct(item, profile, match) {
  const save = async () => (await saveAnswer(item, profile, match)).summary;
  return offeringChanges(profile, save, "other recent document")();
}

/** A row for each label, with Change and Undo. `load` gives the item, with its whole text. */
function answerRows(labels = [], load) {
  const rows = labels
    .filter((label) => label.labels || label.match != null)
    .map((label) => {
      const about = label.profile ?? "all profiles";
      const button = (text, work, key) =>
        action(text, work, {
          needs: isOwn(label) || key === "change" ? "label" : "admin",
          style: ".quiet",
          key: `${key} ${label.id} ${about}`,
          about: `for ${about}`,
        });
      const flip = async () => correct(await load(), label.profile, !label.match);
      return h(
        "li",
        null,
        h(
          label.overruled?.[label.profile] ? "span.chips.overruled" : "span.chips",
          null,
          describe(label, labels),
          h("span.origin", null, author(label)),
        ),
        h(
          "span.actions",
          null,
          label.profile != null &&
            !label.overruled &&
            button(`Change to ${label.match ? "no" : "yes"}`, flip, "change"),
          button("Undo", () => undo(label), "undo"),
        ),
        Object.entries(label.overruled ?? {}).map(([profile, cause]) =>
          h("small", null, "For ", name(profile), ` it is overruled by ${CAUSES[cause]}.`),
        ),
      );
    });
  return rows.length > 0 && h("ul.standing", { "aria-label": "Answers" }, rows);
}

/** A card's rows. `show` takes its labels. The last row leaves a line, so that nothing moves. */
export function cardAnswers(load) {
  const element = h("div");
  let drawn;
  function show(labels = []) {
    if (drawn === (drawn = JSON.stringify(labels))) return;
    const none = h("ul.standing", null, h("li.muted", null, "No answer stands here now."));
    fill(element, answerRows(labels, load) || (element.hasChildNodes() && none));
  }
  return { element, show };
}

/** Show this tab's answers on their cards at once, even while the list is held still. */
export function showOwnAnswers(cards, signal, filter) {
  async function show(id) {
    const own = cards().filter((card) => card.id === id);
    const labels = await standingLabels(own.length ? [id] : [], filter?.());
    for (const card of own) card.showAnswers(labels.get(id));
  }
  afterOwnAnswers((id) => attempt(() => show(id)), signal);
}

/** The rows of one item, kept current until `signal` aborts. `onChange` is given the labels. */
export function liveAnswerRows(item, signal, onChange) {
  const [{ id }, rows] = [item.document, h("div")];
  const labels = resource(
    () => standingLabels([id]),
    (found) => {
      fill(
        rows,
        answerRows(found.get(id), () => item),
      );
      onChange?.(found.get(id) ?? []);
    },
    () => fill(rows),
  );
  follow(labels, answersMark, signal);
  return [labels.problem, rows];
}

/** What a document's labels, newest first, say about one profile: true, false or null. */
export function answerFor(labels, profile) {
  const label = labels.find((each) => each.labels || each.profile === profile);
  const said = label?.labels ? label.labels.includes(profile) : (label?.match ?? null);
  return label?.overruled?.[profile] ? !said : said;
}

/** Where a full label was undone for a profile, one of `all` with the same time says so. */
function describe({ labels, profile, match, at, by }, all) {
  if (!labels) return [answerBadge(match), name(profile)];
  const undone = all.filter((each) => each.profile && each.at === at && each.by === by);
  const but = undone.length > 0 && [" but ", name(undone.map((each) => each.profile).join(", "))];
  if (!labels.length) return [answerBadge(false), h("span", null, "for every profile", but)];
  const others = h("span.muted", null, "and no for all others", but);
  return [answerBadge(true), name(labels.join(", ")), others];
}

export const author = (label) =>
  `${isOwn(label) ? "by you" : label.by ? `by ${label.by}` : "with no author"}` +
  `${label.machine ? " (a machine)" : ""}, ${moment(label.at)}`;

/** What to say once `label` is withdrawn: `withdrawn`, and the answer that now stands, if any. */
export async function afterUndo({ id, profile }, withdrawn) {
  answersChanged(id);
  const found = await standingLabels([id], { profile }).catch(() => new Map());
  const rest = found.get(id)?.find((label) => label.labels || label.match != null);
  if (!rest || rest.overruled?.[profile]) return withdrawn;
  const what = rest.labels || !profile ? "Another answer" : rest.match ? "A yes" : "A no";
  return `${withdrawn} ${what} ${author(rest)}, stands.`;
}

function undo(label) {
  const done = ({ retracted }) =>
    afterUndo(label, retracted ? "The answer is undone." : "That answer had been undone already.");
  const question = { command: retraction(label), done, danger: true };
  if (isOwn(label)) return runCommand({ ...question, title: "Undo your answer?", confirm: "Undo" });
  return commandDialog({
    ...question,
    title: "Undo someone else's answer?",
    text: `It was given ${author(label)}. It cannot be brought back.`,
    confirm: "Undo their answer",
  });
}
