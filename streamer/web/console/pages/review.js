import { answerLog } from "../answers/log.js";
import { liveAnswerRows } from "../answers/standing.js";
import { answersMark } from "../answers/store.js";
import { get, post } from "../api.js";
import { checkPage } from "../check.js";
import { documentText, explainedSpans, legend } from "../document-text.js";
import { fill, h } from "../dom.js";
import { count, number, percent } from "../format.js";
import { firstProfile, newProfileButton, newProfileDialog } from "../profile/create.js";
import { belongsTo, questionArticle, questionPanel, yesOrNo } from "../question.js";
import { AHEAD, ReviewQueue } from "../review-queue.js";
import { follow, scoringProfiles, state, statusOf, watch } from "../status.js";
import {
  action,
  badge,
  empty,
  href,
  name,
  note,
  pageHead,
  profileSelect,
  reloadPage,
  searchBox,
  statusBadge,
  warmingNote,
} from "../widgets.js";

const LEAD = "Say which documents belong to a profile. Its rules follow your answers.";
const ASK_AGAIN_MS = 8000;
const MAX_LIMIT = 200;
// Reviewers may share a token, so each tab names itself. It keeps the name over a reload.
const reviewer = (sessionStorage.reviewer ??= Math.random().toString(36).slice(2));
const REASONS = {
  likely: ["Likely match", "good"],
  uncertain: ["Closest call", "warn"],
  random: ["Random check", "info"],
  audit: ["Random check", "info"],
};

export default {
  title: "Review",
  icon: "review",
  render: (query, signal) => (query.check ? checkPage : reviewPage)(query, signal),
};

function reviewPage(query, signal) {
  const names = () => JSON.stringify(scoringProfiles().map((each) => each.name));
  const wanted = query.profile ?? scoringProfiles()[0]?.name;
  const chosen = scoringProfiles().find((each) => each.name === wanted);
  const head = pageHead("Review", LEAD, wanted !== undefined && newProfileButton());
  if (!chosen) {
    const before = names();
    watch(() => names() !== before && reloadPage(), signal);
    return [head, wanted === undefined ? firstProfile() : unavailable(wanted)];
  }
  const select = profileSelect(scoringProfiles(), chosen.name);
  select.ariaLabel = "Profile";
  const [searching, place] = [h("div.search"), h("div")];
  let session;
  function begin() {
    session?.abort();
    session = new AbortController();
    const [search, body] = review(
      select.value,
      query.search ?? "",
      AbortSignal.any([signal, session.signal]),
    );
    query.search = "";
    fill(searching, search);
    fill(place, body);
  }
  select.onchange = begin;
  watch(() => (statusOf(select.value)?.status ?? "retired") === "retired" && reloadPage(), signal);
  begin();
  return [head, h("div.toolbar", null, select, searching), place];
}

function unavailable(profile) {
  const retired = Boolean(statusOf(profile));
  const why = retired
    ? " is retired, so it learns nothing. Restore it to review for it."
    : " does not exist. It may have been renamed, merged or deleted.";
  const link = { href: href("profiles", retired ? { profile } : {}) };
  const next = h("a.button.primary", link, retired ? "Open the profile" : "See all profiles");
  return empty("review", "Nothing to review", [name(profile), why], next);
}

function review(profile, words, signal) {
  const [summary, reach] = [h("div.profile-summary"), h("p.small")];
  const log = answerLog(profile);
  async function fetch() {
    // The reply may still list the documents that are skipped, or not yet saved.
    const passed = queue.steps.filter((step) => step.state !== "saved").length;
    const limit = Math.min(MAX_LIMIT, AHEAD + passed);
    const reply = await get("review", { profile, search: words, limit, reviewer });
    fill(reach, searched(reply));
    return reply;
  }
  const queue = new ReviewQueue(fetch, { refills: true, report: log.add });
  const article = (item, showing) => reviewItem(item, profile, showing);
  const nothing = () => emptyQueue(queue, words);
  const question = questionPanel(queue, yesOrNo(profile), { article, nothing }, signal);
  const setSearch = (search) => {
    words = search;
    history.replaceState(null, "", href("review", { profile, search }));
  };
  setSearch(words);

  const describe = () => statusOf(profile) && fill(summary, progress(statusOf(profile)));
  watch(describe, signal);
  describe();
  const mark = () => {
    const { searched, kept } = queue.reply ?? {};
    const waiting = queue.current === null && Math.floor(Date.now() / ASK_AGAIN_MS);
    return [answersMark(), searched < kept && Date.now(), waiting];
  };
  follow(queue.candidates, mark, signal);

  const search = searchBox(
    "Search all kept documents",
    words,
    (text) => signal.aborted || (setSearch(text), queue.restart()),
  );
  // Enter hands the keyboard back to the answers.
  search.addEventListener("keydown", ({ key }) => key === "Enter" && question.firstChild.focus());
  const foot = h("div.actions.review-foot", null, legend(true), reach);
  const columns = [
    h("div.stack", null, queue.candidates.problem, question, foot),
    h("div.stack", null, summary, log.element),
  ];
  return [search, h("div.split", null, columns)];
}

function reviewItem(item, profile, signal) {
  const { document, reason } = item;
  const body = h("div.document", null, documentText(document, { clip: 2000 }));
  const guess = h("span.muted");
  const flip = h("button.quiet", { type: "button", hidden: true });
  post("explain", document).then(
    ({ expansions, profiles }) => {
      // This answer measures the profile, so the profile's own opinion must not sway it.
      const explained = item.audit ? null : profiles.find((each) => each.profile === profile);
      const verdict = explained?.match ? "yes" : "no";
      if (explained && !explained.answered) {
        fill(guess, `The profile says ${verdict}, with a score of ${percent(explained.score)}.`);
      }
      const show = (original) => {
        const view = { expansions, spans: explainedSpans(explained), original, clip: 2000 };
        fill(body, documentText(document, view));
        fill(flip, original ? "Show expanded" : "Show original");
        flip.onclick = () => show(!original);
      };
      show(false);
      flip.hidden = !expansions.length;
    },
    (failure) => fill(guess, `No score: ${failure.message}`),
  );
  const start = action("Start a new profile from it", () => newProfileDialog(document), {
    needs: "admin",
    style: ".quiet",
  });
  const chips = h("p.chips", null, badge(...REASONS[reason]), guess);
  const content = [chips, body, liveAnswerRows(item, signal)];
  return questionArticle(document, belongsTo(profile), content, flip, start);
}

function searched({ searched, kept }) {
  if (searched < kept) return `Searched ${number(searched)} of ${count(kept, "document")} so far`;
  return kept > 0 && `Chosen from ${count(kept, "document")}`;
}

function emptyQueue(queue, search) {
  if (queue.reply.searched < queue.reply.kept) return h("p.loading", null, "Searching…");
  const advice = search
    ? "No document without an answer holds all these words. Try fewer."
    : "No document is waiting for an answer. New ones appear here as they arrive.";
  const revisit =
    queue.skipped.length > 0 && action("Show the skipped ones again", () => queue.unskip());
  return empty("review", "Nothing to review", advice, revisit);
}

function progress({ name: profile, status, status_detail, positives, negatives, rule_count }) {
  const link = { href: href("profiles", { profile }), "data-key": "profile" };
  const frozen = status === "frozen" || state.status.frozen;
  return h(
    "div.panel",
    null,
    h("p.chips", null, h("strong", null, h("a", link, name(profile))), statusBadge(status)),
    h("p.muted", null, `${positives} yes · ${negatives} no · ${count(rule_count, "rule")}`),
    status_detail && warmingNote({ positives }),
    frozen && note("info", "Answers are kept, and the rules follow once learning resumes."),
  );
}
