import { toast } from "./dialog.js";
import { fill, h } from "./dom.js";
import { percent } from "./format.js";
import { icon } from "./icons.js";

const ACCENTS = /[\u0300-\u036f]/g;
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const WORDS = new RegExp(String.raw`[${UNSPACED}]|[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]+`, "gv");

/** The address of a page. Names travel in its query, where any text is safe. */
export function href(page, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, v]) => v || v === 0));
  return `#/${page}${given.size ? `?${given}` : ""}`;
}

/** Build the present page again. */
export const reloadPage = () => dispatchEvent(new HashChangeEvent("hashchange"));

export const name = (text) => h("bdi.name", null, text);

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, null, text);

export const note = (tone, ...content) => h(`div.note.${tone}`, null, content);

const STATUSES = {
  warming: ["Warming up", "warn"],
  active: ["Active", "good"],
  frozen: ["Frozen", "info"],
  retired: ["Retired", "plain"],
};

export const statusBadge = (status) => badge(...STATUSES[status]);

export const warmingNote = ({ positives }) =>
  note(
    "warn",
    positives
      ? "No rules can be learned yet. Answer for a few more documents, some yes and some no."
      : "No rules can be learned yet. In Review, search for a document that belongs and answer yes.",
  );

export function pageHead(title, lead, ...actions) {
  const words = h("div", null, h("h1", null, title), h("p.muted", null, lead));
  return h("header.page-head", null, words, h("div.actions", null, actions));
}

export function panel(title, { lead, actions }, ...content) {
  const words = h("div", null, h("h2", null, title), lead && h("p.muted", null, lead));
  const head = h("header", null, words, actions && h("div.actions", null, actions));
  return h("section.panel", { "aria-label": title }, head, content);
}

export function empty(symbol, title, advice, ...actions) {
  const words = [h("h2", null, title), h("p.muted", null, advice)];
  return h("div.empty", null, icon(symbol), words, h("div.actions", null, actions));
}

export const loading = () => h("p.loading", null, "Loading…");

/** Columns are titles; one that starts with # holds numbers. Narrow windows label each cell. */
export function table(kind, columns, rows) {
  const titles = columns.map((column) => column.replace("#", ""));
  const style = (i) => (columns[i].startsWith("#") ? ".numeric" : "");
  const head = titles.map((title, i) => h(`th${style(i)}`, { scope: "col" }, title));
  const cell = (content, i) => h(`td${style(i)}`, { "data-title": titles[i] }, content);
  const body = rows.map((cells) => h("tr", null, cells.map(cell)));
  return h(`table.${kind}`, null, h("thead", null, h("tr", null, head)), h("tbody", null, body));
}

/** Each group's choice in a score message. */
export const choiceBadges = (choices = {}) =>
  Object.entries(choices).map(([group, { profile, probability }]) =>
    profile === null
      ? badge([name(group), ": unsure"], "warn")
      : badge([name(group), ": ", name(profile), ` ${percent(probability)}`], "info"),
  );

export function scoreChip(profile, score, matched) {
  const target = { href: href("profiles", { profile }) };
  const content = [name(profile), " ", h("span.score", null, percent(score))];
  return h(matched ? "a.chip.matched" : "a.chip", target, content);
}

/**
 * A button that shows it is busy while `work` runs, then says what `work` returns or throws.
 * With `needs`, the least role that may use it, it is hidden from the others.
 */
export function action(label, work, { style = "", key = label, about, needs } = {}) {
  const button = h(
    `button${style}`,
    { type: "button", "data-key": key, "data-needs": needs, onclick },
    label,
  );
  if (about) button.ariaLabel = `${label} ${about}`;
  async function onclick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await attempt(work);
    button.ariaBusy = null;
  }
  return button;
}

export async function attempt(work) {
  try {
    const outcome = await work();
    if (outcome && typeof outcome === "string") toast(outcome);
  } catch (failure) {
    toast(failure.message, "bad");
  }
}

/** A button that is also `keys[key]`, for `shortcuts`. */
export function keyButton(keys, key, label, onclick, style = "") {
  if (!key) return h(`button${style}`, { type: "button", onclick }, label);
  keys[key] = onclick;
  const hint = h("kbd", { "aria-hidden": true }, key.toUpperCase());
  return h(`button${style}`, { type: "button", "aria-keyshortcuts": key, onclick }, label, hint);
}

/** For a `select`, from pairs of value and text. */
export const options = (pairs, chosen) =>
  pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text));

/** `first` is the text of an entry before the names, whose value is empty. */
export const nameOptions = (names, chosen, first) =>
  options([...(first ? [["", first]] : []), ...names.map((each) => [each, each])], chosen);

export function profileSelect(profiles, chosen, first) {
  const names = profiles.map((profile) => profile.name);
  return h("select", null, nameOptions(names, chosen, first));
}

export const textInput = (attributes) =>
  h("input", { type: "text", required: true, autocomplete: "off", ...attributes });

/** `search` is called after a pause in the typing, or at once on Enter. */
export function searchBox(label, value, search) {
  let timer;
  const send = ({ target }) => {
    clearTimeout(timer);
    if (target.value.trim() !== value) search((value = target.value.trim()));
  };
  const oninput = (event) => {
    clearTimeout(timer);
    timer = setTimeout(send, 250, event);
  };
  const onkeydown = (event) => event.key === "Enter" && send(event);
  const attributes = { type: "search", "aria-label": label, placeholder: label, maxlength: 200 };
  return h("input", { ...attributes, value, oninput, onkeydown });
}

/** Whether a text has every word of a query, whole, as `text/search.py` finds documents. */
export function hasWords(text, query) {
  const fold = (each) => each.normalize("NFKD").toLowerCase().replace(ACCENTS, "");
  const spaced = (each) => ` ${(fold(each).match(WORDS) ?? []).join(" ")} `;
  const parts = query.match(/["“”][^"“”]*["“”]|[^\s"“”]+/g) ?? [];
  return parts.every((part) =>
    spaced(part).trim() ? spaced(text).includes(spaced(part)) : text.includes(part),
  );
}

/** The text of a chosen file. One that is not UTF-8 is refused, since it would import garbled. */
export async function fileText(input) {
  const bytes = await input.files[0].arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("The file is not UTF-8 text. Save it as UTF-8 and try again.");
  }
}

/**
 * Keeps part of a page current. `refresh` fetches and draws, and a late reply never replaces a
 * newer one. A failure appears in `problem`, above whatever was drawn before. Where that answered
 * another question and would now mislead, give `clear` to remove it.
 */
export function resource(fetch, draw, clear) {
  let latest = 0;
  const self = { problem: h("div.problem"), failed: false, refresh };
  async function refresh() {
    const mine = ++latest;
    try {
      const data = await fetch();
      if (mine !== latest) return;
      self.failed = false;
      fill(self.problem);
      draw(data);
    } catch (failure) {
      if (mine !== latest) return;
      self.failed = true;
      clear?.();
      fill(
        self.problem,
        note("bad", h("span", null, failure.message), action("Try again", refresh)),
      );
    }
  }
  return self;
}
