// The frame around the pages: navigation, routing and the connection's state.
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { ignoreDoubleClicks } from "./input.js";
import { poll, state, watch } from "./status.js";
import "./theme.js";
import { hasToken, signOut } from "./token.js";
import { action, href, loading, note } from "./widgets.js";

// Each is a module in pages/, whose default export has `title`, `icon` and `render(query, signal)`.
// `render` returns the elements, and `signal` aborts when the page is left. It may also have
// `count(status)` for a number beside its link.
const PAGE_NAMES = "feed discover review answers profiles groups try glossary".split(" ");
const load = async (name) => [name, (await import(`./pages/${name}.js`)).default];
const PAGES = new Map(await Promise.all(PAGE_NAMES.map(load)));

const ROLES = { read: " may read", label: " may label", admin: " is an admin" };

const byId = (id) => document.getElementById(id);
const main = byId("main");
let visit = null;
let shownUser;

function route() {
  const [, path, search] = location.hash.match(/^(?:#\/?)?([^?]*)\??(.*)$/s);
  const page = PAGES.has(path) ? path : "feed";
  const { title, render } = PAGES.get(page);
  document.title = `${title} · streamer`;
  for (const link of byId("nav").children)
    link.ariaCurrent = link.hash === href(page) ? "page" : null;
  if (!state.status) return fill(main, loading());
  visit?.abort();
  visit = new AbortController();
  fill(main, render(Object.fromEntries(new URLSearchParams(search)), visit.signal));
}

function connectionState() {
  const { status, failure } = state;
  if (["offline", "timeout"].includes(failure?.reason)) {
    const stale = status ? " What you see may be out of date." : "";
    const word = failure.reason === "offline" ? "Offline" : "Not answering";
    return [word, "bad", `${failure.message}${stale} Trying again…`];
  }
  const problem = failure?.message ?? status.problem;
  if (problem) return ["Not ready", "warn", `streamer is not ready. ${problem}`];
  if (status.frozen) {
    return ["Paused", "info", "All learning is paused. Scoring goes on. Resume it under Profiles."];
  }
  if (status.labels_behind) return [`Learning ${count(status.labels_behind, "label")}`, "good"];
  return ["Connected", "good"];
}

function showConnection() {
  const [word, tone, message = ""] = connectionState();
  byId("connection").className = `connection ${tone}`;
  fill(byId("connection"), word);
  // A screen reader would announce the same alert again at each poll.
  if (byId("banner").textContent !== message) fill(byId("banner"), message && note(tone, message));
  if (!state.status) fill(main);
}

/** A page is built for one role, so another user gets a new one. */
function showUser() {
  if (!state.user || shownUser === (shownUser = JSON.stringify(state.user))) return;
  const { name, role } = state.user;
  document.documentElement.dataset.role = role;
  fill(
    byId("user"),
    name && h("span", null, h("strong", null, name), ROLES[role]),
    hasToken() && action("Sign out", signOut, { style: ".link" }),
  );
  route();
}

function addPage(name, page) {
  const counter = h("span.nav-count");
  const label = [icon(page.icon), h("span", null, page.title), counter];
  byId("nav").append(h("a", { href: href(name) }, label));
  watch(() => {
    const waiting = state.status && page.count?.(state.status);
    fill(counter, waiting > 0 && [String(waiting), h("span.unseen", null, " waiting")]);
  });
}

for (const [name, page] of PAGES) addPage(name, page);
byId("skip").onclick = () => main.focus();
addEventListener("hashchange", () => {
  route();
  byId("content").scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
ignoreDoubleClicks();
watch(showConnection);
watch(showUser);
route();
poll();
