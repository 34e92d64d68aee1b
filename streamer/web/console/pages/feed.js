import { showOwnAnswers } from "../answers/standing.js";
import { answersMark, standingLabels } from "../answers/store.js";
import { get } from "../api.js";
import { legend } from "../document-text.js";
import { fill, h } from "../dom.js";
import { feedCard } from "../feed-card.js";
import { count } from "../format.js";
import { newProfileButton } from "../profile/create.js";
import { follow, scoringProfiles, state, watch } from "../status.js";
import { isScrolled, steadyList } from "../steady.js";
import {
  action,
  empty,
  href,
  loading,
  nameOptions,
  note,
  pageHead,
  resource,
  searchBox,
} from "../widgets.js";

const LEAD = "The latest documents, with the labels and scores they were given.";

export default {
  title: "Live feed",
  icon: "feed",
  render: feedPage,
};

const keyOf = ({ at, score }) => `${at} ${score.id}`;

function feedPage(query, signal) {
  const filter = { profile: query.profile ?? "", search: query.search ?? "" };
  const [list, foot] = [h("div.stack", null, loading()), h("div.more")];
  let cards = new Map();
  let drawnFilter;
  let paused = false;
  let original = false;

  const steady = steadyList(list, (page) => showPage(page, []), signal, {
    mark: (page) => page.scores.map(keyOf),
    label({ scores }) {
      const fresh = scores.filter((entry) => !cards.has(keyOf(entry))).length;
      // With nothing new, the cards that differ are gone from the log, as after a restart.
      return fresh ? `Show ${count(fresh, "new document")}` : null;
    },
    isHeld: () => paused || isScrolled(),
    onShow: () => document.getElementById("content").scrollTo(0, 0),
  });

  function showPage({ scores, older }, above) {
    const card = (entry) =>
      cards.get(keyOf(entry)) ?? feedCard(entry, original, () => filter.profile);
    drawnFilter = JSON.stringify(filter);
    cards = new Map([...above, ...scores.map((entry) => [keyOf(entry), card(entry)])]);
    fill(list, cards.size ? [...cards.values()].map(({ element }) => element) : nothing(filter));
    async function showOlder() {
      const before = cards;
      const page = await get("scores", { ...filter, before: older });
      if (cards === before) showPage(page, cards);
    }
    fill(foot, older ? action("Show older", showOlder) : above.size > 0 && endOfFeed(filter));
    checkAnswers();
  }

  const answers = resource(
    () => standingLabels([...cards.values()].map(({ id }) => id)),
    (labels) => cards.forEach((card) => card.showAnswers(labels.get(card.id))),
  );
  const dropOtherFilter = () => drawnFilter === JSON.stringify(filter) || (fill(list), fill(foot));
  const feed = resource(() => get("scores", filter), steady.show, dropOtherFilter);
  follow(feed, Date.now, signal);
  // Other people's answers add rows to the cards, so they too wait for the pointer to leave.
  let seen;
  const mark = () => [list.matches(":hover") ? seen : (seen = answersMark()), [...cards.keys()]];
  const checkAnswers = follow(answers, mark, signal);
  showOwnAnswers(() => [...cards.values()], signal);

  function narrow(change) {
    if (signal.aborted) return;
    Object.assign(filter, change);
    history.replaceState(null, "", href("feed", filter));
    steady.expect();
    feed.refresh();
  }

  const select = h("select", { "aria-label": "Profile" });
  select.onchange = () => narrow({ profile: select.value });
  const advice =
    "There are no profiles yet. Start one from a few keywords, and it matches at once.";
  const firstStep = note("info", h("span", null, advice), newProfileButton(".primary"));
  let offered;
  function offerProfiles() {
    firstStep.hidden = state.status.profiles.length > 0;
    const names = scoringProfiles().map(({ name }) => name);
    if (offered === (offered = JSON.stringify(names))) return;
    fill(select, nameOptions(names, filter.profile, "All documents"));
    select.value = filter.profile;
  }
  watch(offerProfiles, signal);
  offerProfiles();

  const asWritten = h("input", { type: "checkbox" });
  asWritten.onchange = () => {
    original = asWritten.checked;
    for (const each of cards.values()) each.show(original);
  };
  const pause = h("button", { type: "button" }, "Pause");
  pause.onclick = () => {
    paused = !paused;
    fill(pause, paused ? "Resume" : "Pause");
  };
  const search = searchBox("Search recent documents", filter.search, (search) =>
    narrow({ search }),
  );
  const view = h("label.check", null, asWritten, "As written");
  return [
    pageHead("Live feed", LEAD, pause),
    firstStep,
    h("div.toolbar", null, search, select, view, legend(false)),
    feed.problem,
    answers.problem,
    steady.offer,
    list,
    foot,
  ];
}

function searchAll({ profile, search }) {
  const link = h("a", { href: href("review", { profile, search }) }, "Review");
  return [link, " searches all kept documents that have no answer yet."];
}

const endOfFeed = (filter) =>
  h("p.muted", null, "The feed holds only recent documents. ", searchAll(filter));

function nothing(filter) {
  if (filter.profile || filter.search) {
    return empty("feed", "No recent document fits", ["Try fewer words. ", searchAll(filter)]);
  }
  const sending = h("code", null, "streamer send FILE");
  return empty(
    "feed",
    "No documents yet",
    [
      "They appear here as soon as they are scored. Whoever runs streamer can send some with ",
      sending,
      ".",
    ],
    h("a.button", { href: href("try") }, "Try a text of your own"),
  );
}
