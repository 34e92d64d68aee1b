import { get, post, sendAnswer } from "./api.js";
import { fill, h } from "./dom.js";
import { count, percent } from "./format.js";
import { lessons } from "./lessons.js";
import { follow, livingProfiles, state, statusOf, watch } from "./status.js";
import { teach } from "./teach.js";
import { documentText, legend, ruleSpans } from "./text.js";
import {
  action,
  attempt,
  badge,
  empty,
  href,
  loading,
  name,
  note,
  pageHead,
  profileSelect,
  searchBox,
  source,
  statusBadge,
  warmingNote,
} from "./widgets.js";

const LEAD = "Say which documents belong to a profile. Its rules follow your answers.";
// The queue is fetched in short runs, so that its order keeps up with what is learned.
const RUN = 6;
const MOST = 200;
const ASK_AGAIN_MS = 8000;
const REASONS = { uncertain: ["Closest call", "warn"], random: ["Random check", "info"] };

export function reviewPage(query, left) {
  const profiles = livingProfiles();
  const chosen = profiles.find((each) => each.name === query.profile) ?? profiles[0];
  if (!chosen) {
    watch(() => livingProfiles().length && dispatchEvent(new HashChangeEvent("hashchange")), left);
    return [pageHead("Review", LEAD), firstProfile()];
  }
  const select = profileSelect(profiles, chosen.name);
  select.ariaLabel = "Profile";
  const [searching, place] = [h("div.search"), h("div")];
  let session, pointed;
  function begin() {
    session?.abort();
    session = new AbortController();
    history.replaceState(null, "", href("review", { profile: select.value }));
    const [search, body] = review(select.value, AbortSignal.any([left, session.signal]));
    fill(searching, search);
    fill(place, body);
  }
  select.addEventListener("pointerdown", () => (pointed = true));
  select.addEventListener("keydown", () => (pointed = false));
  select.onchange = () => {
    begin();
    // The answer keys would otherwise choose another profile by its first letter.
    if (pointed) select.blur();
  };
  begin();
  return [pageHead("Review", LEAD), h("div.toolbar", null, select, searching), place];
}

export function firstProfile() {
  return empty(
    "profiles",
    "No profiles yet",
    "A profile is a topic that streamer learns to recognize. To start one, find a document that " +
      "belongs to it, choose Label and give it a name.",
    h("a.button.primary", { href: href("feed") }, "Find a document"),
    h("a.button", { href: href("try") }, "Paste a text"),
  );
}

function review(profile, left) {
  const stage = h("div", { "aria-live": "polite", tabindex: -1 }, loading());
  const standing = h("div.standing");
  const learned = lessons(profile);
  const [passed, done] = [new Set(), []];
  let queue = [];
  let containing = "";
  let busy = false;

  const questions = source(
    () => get("review", { profile, containing, limit: Math.min(MOST, 2 * RUN + skipped().length) }),
    ({ documents }) => {
      if (queue.length) return;
      queue = documents.filter(({ document }) => !passed.has(document.id)).slice(0, RUN);
      show();
    },
  );
  const skipped = () => done.filter(({ match }) => match === undefined);

  function show() {
    const revisit = skipped().length > 0 && action("Show the skipped ones again", unskip);
    fill(stage, queue.length ? question(queue[0], profile) : exhausted(containing, revisit));
    if (queue.length && stage.getBoundingClientRect().top < 0) stage.scrollIntoView();
    enable();
  }

  function enable() {
    for (const [key, button] of Object.entries(buttons)) {
      button.ariaDisabled = String(!(key === "u" ? done : queue).length);
    }
  }

  function unskip() {
    for (const step of skipped()) {
      passed.delete(step.asked.document.id);
      done.splice(done.indexOf(step), 1);
    }
    return questions.refresh();
  }

  async function send(document, match) {
    const { version } = statusOf(profile);
    learned.add(document, match, await sendAnswer(document, profile, match), version);
  }

  /** An undefined `match` skips. The document stays on the page unless its answer is durable. */
  async function answer(match) {
    const [asked] = queue;
    if (!asked) return;
    if (match !== undefined) await send(asked.document, match);
    passed.add(asked.document.id);
    done.push({ asked, match });
    queue = queue.filter((other) => other !== asked);
    if (queue.length) return show();
    fill(stage, loading());
    enable();
    questions.refresh();
  }

  async function undo() {
    if (!done.length) return;
    const { asked, match } = done.at(-1);
    if (match !== undefined) await send(asked.document, null);
    done.pop();
    passed.delete(asked.document.id);
    queue.unshift(asked);
    show();
  }

  function key(label, letter, style, work) {
    async function onclick() {
      if (busy) return;
      busy = true;
      await attempt(work);
      busy = false;
    }
    const hint = h("kbd", { "aria-hidden": true }, letter);
    return h(
      `button${style}`,
      { type: "button", "aria-keyshortcuts": letter, onclick },
      label,
      hint,
    );
  }

  const buttons = {
    y: key("Yes", "Y", ".yes", () => answer(true)),
    n: key("No", "N", ".no", () => answer(false)),
    s: key("Skip", "S", "", () => answer(undefined)),
    u: key("Undo", "U", ".quiet", undo),
  };
  const press = (event) => isShortcut(event) && buttons[event.key.toLowerCase()]?.click();
  addEventListener("keydown", press, { signal: left });

  const describe = () => fill(standing, progress(statusOf(profile)));
  watch(describe, left);
  describe();
  enable();
  let tick = 0;
  const whenEmpty = () => (tick = queue.length ? tick : Math.floor(Date.now() / ASK_AGAIN_MS));
  follow(questions, whenEmpty, left);

  const search = searchBox("Search for documents to review", "", (text) => {
    [containing, queue] = [text, []];
    fill(stage, loading());
    questions.refresh();
  });
  // Enter hands the keyboard back to the answers.
  search.addEventListener("keydown", ({ key }) => key === "Enter" && stage.focus());
  const asking = h("section.panel.asking", { "aria-label": "Question" }, stage);
  asking.append(h("div.answers", null, Object.values(buttons)));
  const columns = [
    h("div.stack", null, questions.problem, asking, legend(true)),
    h("div.stack", null, standing, learned.element),
  ];
  return [search, h("div.split", null, columns)];
}

function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
  const typing = event.target.closest("input, textarea, select");
  return !modified && !typing && !document.querySelector("dialog[open]");
}

function question({ document, reason }, profile) {
  const body = h("div.document", null, documentText(document, { clip: 2000 }));
  const guess = h("span.muted");
  const flip = h("button.quiet", { type: "button", hidden: true });
  post("explain", document).then(
    ({ expansions, profiles }) => {
      const explained = profiles.find((each) => each.profile === profile);
      const verdict = explained?.match ? "yes" : "no";
      fill(
        guess,
        explained && `The rules say ${verdict}, with a score of ${percent(explained.score)}.`,
      );
      const show = (original) => {
        const view = { expansions, spans: ruleSpans(explained), original, clip: 2000 };
        fill(body, documentText(document, view));
        fill(flip, original ? "Show expanded" : "Show original");
        flip.onclick = () => show(!original);
      };
      show(false);
      flip.hidden = !expansions.length;
    },
    (failure) => fill(guess, `No score: ${failure.message}`),
  );
  const start = action("Start a new profile from it", () => teach(document), { style: ".quiet" });
  return h(
    "article.question",
    { "aria-label": `Document ${document.id}` },
    h("h2", null, "Does this belong to ", h("span.subject", null, name(profile)), "?"),
    h("p.chips", null, badge(...REASONS[reason]), guess),
    body,
    h("footer.actions", null, h("bdi.origin", null, document.id), flip, start),
  );
}

function exhausted(containing, revisit) {
  const advice = containing
    ? "No recent document without an answer holds these words. Try others."
    : "Every recent document has had its turn. New ones appear here as they arrive.";
  return empty("review", "Nothing to review", advice, revisit);
}

function progress({ name: profile, status, status_detail, positives, negatives, rule_count }) {
  const link = h(
    "a",
    { href: href("profiles", { profile }), "data-key": "profile" },
    name(profile),
  );
  const frozen = status === "frozen" || state.status.frozen;
  return h(
    "div.panel",
    null,
    h("p.chips", null, h("strong", null, link), statusBadge(status)),
    h("p.muted", null, `${positives} yes · ${negatives} no · ${count(rule_count, "rule")}`),
    status_detail && warmingNote(status_detail),
    frozen && note("info", "Answers are kept, and learned once learning resumes."),
  );
}
