// An audit of a profile or a group: documents drawn at random, with no hint of their scores.
import { answersMark } from "./answers/store.js";
import { get } from "./api.js";
import { toast } from "./dialog.js";
import { documentText } from "./document-text.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { qualityFigures } from "./quality.js";
import { belongsTo, questionArticle, questionPanel, yesOrNo } from "./question.js";
import { ReviewQueue } from "./review-queue.js";
import { follow } from "./status.js";
import { action, empty, href, loading, name, pageHead, resource } from "./widgets.js";

const DRAWS = 45;
const LEAD = "Answer for documents drawn at random. The scores are hidden, so as not to sway you.";

export function checkPage({ check, name: title }, signal) {
  const subject = check === "group" ? { group: title } : { profile: title };
  const [place, figures] = [h("div", null, loading()), h("div.panel", null, loading())];
  const queue = new ReviewQueue(() => get("review", { ...subject, audit: true, limit: DRAWS }), {
    // What an answer changed would tell its score. The queue itself reports failures.
    report: (document, match, outcome) => match === null && outcome.then(toast, () => {}),
  });

  function article({ document }) {
    const { done, reply } = queue;
    const all = new Set([...done, ...reply.documents.map((item) => item.document.id)]);
    const question = subject.group ? "Which profile does this belong to?" : belongsTo(title);
    return questionArticle(document, question, [
      h("p.muted", null, `${done.size + 1} of ${count(all.size, "document")}`),
      h("div.document", null, documentText(document, { clip: 2000 })),
    ]);
  }

  function nothing() {
    const advice = queue.reply.documents.length
      ? "For narrower intervals, draw more."
      : "Every kept document has an answer already.";
    return empty("review", "Nothing more to check", advice, action("Draw more", refresh));
  }

  const { refresh, problem } = queue.candidates;
  const choices = resource(
    () => (subject.group ? groupChoices(title) : yesOrNo(title)),
    (found) => (fill(place, questionPanel(queue, found, { article, nothing }, signal)), refresh()),
  );
  choices.refresh();
  const quality = resource(
    () => get("quality", subject),
    (reply) => fill(figures, qualityFigures(reply)),
  );
  follow(quality, () => [answersMark(), Date.now()], signal);

  const back = { href: subject.group ? href("groups") : href("profiles", subject) };
  const columns = [
    h("div.stack", null, choices.problem, problem, place),
    h("div.stack", null, quality.problem, figures),
  ];
  return [
    pageHead(["Check ", name(title)], LEAD, h("a.button", back, "Done")),
    h("div.split", null, columns),
  ];
}

async function groupChoices(title) {
  const group = (await get("groups")).groups.find((each) => each.name === title);
  if (!group) throw new Error(`There is no group named “${title}”.`);
  const { all, profiles } = group;
  const none = all ? [[null, false]] : profiles.map((profile) => [profile, false]);
  return [
    ...profiles.map((profile, i) => [profile, i < 9 && String(i + 1), "", [[profile, true]]]),
    ["None of these", "n", ".bad", none],
  ];
}
