import { fill, h } from "./dom.js";
import { feedPage } from "./feed.js";
import { count } from "./format.js";
import { glossaryPage } from "./glossary.js";
import { icon } from "./icons.js";
import { profilePage } from "./profile.js";
import { profilesPage } from "./profiles.js";
import { reviewPage } from "./review.js";
import { poll, state, watch } from "./status.js";
import { tryPage } from "./try.js";
import { href, loading, note } from "./widgets.js";

// A page takes its query and a signal that fires when it is left, and returns its elements.
const PAGES = new Map([
  ["feed", ["Live feed", feedPage]],
  ["review", ["Review", reviewPage]],
  [
    "profiles",
    ["Profiles", (query, left) => (query.profile ? profilePage : profilesPage)(query, left)],
  ],
  ["try", ["Try it", tryPage]],
  ["glossary", ["Glossary", glossaryPage]],
]);

const byId = (id) => document.getElementById(id);
const main = byId("main");
const waiting = h("span.tally");
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
let visit = null;

function route() {
  const [, path, search] = location.hash.match(/^(?:#\/?)?([^?]*)\??(.*)$/s);
  const page = PAGES.has(path) ? path : "feed";
  const [title, build] = PAGES.get(page);
  document.title = `${title} · streamer`;
  for (const link of byId("nav").children)
    link.ariaCurrent = link.hash === href(page) ? "page" : null;
  if (!state.status) return fill(main, loading());
  visit?.abort();
  visit = new AbortController();
  fill(main, build(Object.fromEntries(new URLSearchParams(search)), visit.signal));
}

function condition() {
  const { status, failure } = state;
  if (failure?.reason === "offline") {
    const stale = status ? " What you see may be out of date." : "";
    return ["Offline", "bad", `${failure.message}${stale} Trying again…`];
  }
  const problem = failure?.message ?? status.problem;
  if (problem) return ["Not ready", "warn", `streamer is not ready. ${problem}`];
  if (status.frozen) {
    return ["Frozen", "info", "All learning is frozen. Scoring goes on. Resume it under Profiles."];
  }
  if (status.labels_behind) return [`Learning ${count(status.labels_behind, "label")}`, "good"];
  return ["Connected", "good"];
}

function showCondition() {
  const [word, tone, message = ""] = condition();
  byId("connection").className = `connection ${tone}`;
  fill(byId("connection"), word);
  // A screen reader would announce the same alert again at each poll.
  if (byId("banner").textContent !== message) fill(byId("banner"), message && note(tone, message));
  const suggested = state.status?.suggested_entries;
  fill(waiting, suggested > 0 && [String(suggested), h("span.unseen", null, " waiting")]);
  if (!visit) state.status ? route() : fill(main);
}

function showTheme() {
  const theme = localStorage.getItem("theme") ?? (darkSystem.matches ? "dark" : "light");
  const next = theme === "dark" ? "light" : "dark";
  const button = byId("theme");
  document.documentElement.dataset.theme = theme;
  button.ariaLabel = button.title = `Switch to the ${next} theme`;
  button.onclick = () => {
    localStorage.setItem("theme", next);
    showTheme();
  };
}

for (const [page, [title]] of PAGES) {
  const tally = page === "glossary" && waiting;
  byId("nav").append(h("a", { href: href(page) }, icon(page), h("span", null, title), tally));
}
fill(byId("theme"), icon("theme"));
darkSystem.addEventListener("change", showTheme);
showTheme();
byId("skip").onclick = () => main.focus();
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
watch(showCondition);
route();
poll();
