import { labelDialog } from "../answers/dialog.js";
import { cardAnswers, showOwnAnswers } from "../answers/standing.js";
import { answeredItem, answersMark } from "../answers/store.js";
import { suspectsPage } from "../answers/suspects.js";
import { command, download } from "../api.js";
import { field, formDialog } from "../dialog.js";
import { documentText } from "../document-text.js";
import { fill, h } from "../dom.js";
import { explainLink } from "../opened-document.js";
import { follow, state } from "../status.js";
import { isScrolled, steadyList } from "../steady.js";
import {
  action,
  empty,
  href,
  loading,
  nameOptions,
  options,
  pageHead,
  profileSelect,
  resource,
  searchBox,
} from "../widgets.js";

const LEAD = "The latest answers for each document, newest first. Change or undo any of them.";
const ICON =
  "M4 7l1.5 1.5L8 5.5M11 7h9M4 12.5l1.5 1.5L8 11M11 12.5h9M4.5 16.5l3 3m0-3l-3 3M11 18h9";
const PAGE = 30;
const SHOWN_CHARACTERS = 400;

export default {
  title: "Answers",
  icon: ICON,
  render: (query, signal) => (query.suspect ? suspectsPage : answersPage)(query, signal),
};

function answersPage(query, signal) {
  const filter = { profile: query.profile, search: query.search, by: query.by };
  const list = h("div.stack", null, loading());
  let pages = 1;
  let cards = [];
  const author = h("select", { "aria-label": "Author" });
  let offered;

  function offerAuthors(authors) {
    if (offered === (offered = JSON.stringify(authors))) return;
    const names = [...new Set([...authors, filter.by])].filter(Boolean);
    fill(author, nameOptions(names, filter.by, "All authors"));
  }
  offerAuthors([]);

  async function fetch() {
    const found = { labels: [], next: null };
    for (let page = 0; page < pages && (!page || found.next); page++) {
      const paging = { after: found.next, limit: PAGE, max_characters: SHOWN_CHARACTERS + 1 };
      const { labels, next, authors } = await command("list_labels", { ...filter, ...paging });
      if (authors) offerAuthors(authors);
      Object.assign(found, { labels: [...found.labels, ...labels], next });
    }
    return found;
  }

  function draw({ labels, next }) {
    const answered = labels.filter((label) => label.labels || label.match != null);
    cards = [...Map.groupBy(answered, (label) => label.id).values()].map(card);
    const older = action("Show older", () => (pages++, steady.expect(), found.refresh()));
    const shown = cards.length || next ? cards.map(({ element }) => element) : nothing(filter);
    fill(list, shown, next && h("div.more", null, older));
  }

  const steady = steadyList(list, draw, signal, { isHeld: isScrolled });
  const found = resource(fetch, steady.show, () => (steady.expect(), fill(list)));
  follow(found, answersMark, signal);
  showOwnAnswers(
    () => cards,
    signal,
    () => ({ profile: filter.profile, by: filter.by }),
  );

  const narrow = (key) => (value) => {
    if (signal.aborted) return;
    [filter[key], pages] = [value || undefined, 1];
    history.replaceState(null, "", href("answers", filter));
    steady.expect();
    found.refresh();
  };
  const select = profileSelect(state.status.profiles, filter.profile, "All profiles");
  select.ariaLabel = "Profile";
  select.onchange = () => narrow("profile")(select.value);
  const search = searchBox("Search answered texts", filter.search ?? "", narrow("search"));
  author.onchange = () => narrow("by")(author.value);
  return [
    pageHead(
      "Answers",
      LEAD,
      action("Find doubtful answers", () => {
        location.hash = href("answers", { suspect: 1, profile: filter.profile });
      }),
      action("Export", () => exportDialog(filter)),
    ),
    h("div.toolbar", null, search, select, author),
    found.problem,
    steady.offer,
    list,
  ];
}

function card(labels) {
  const [{ id, title, text }] = labels;
  // The list holds only the start of each text.
  const load = () => answeredItem(id);
  const label = async () => labelDialog(await load(), labels[0].profile ?? labels[0].labels[0]);
  const points = Array.from(text ?? "");
  const start = points.length > SHOWN_CHARACTERS ? `${points.slice(0, -1).join("")}…` : text;
  const actions = [
    explainLink({ document: { id } }),
    action("Label", label, { needs: "label", style: ".quiet", key: `label ${id}` }),
  ];
  const answers = cardAnswers(load);
  answers.show(labels);
  const element = h(
    "article.panel.card",
    { "aria-label": `Document ${id}` },
    h("header", null, h("bdi.origin", null, id), h("div.actions", null, actions)),
    h("div.document", null, documentText({ title, text: start }, {})),
    answers.element,
  );
  return { id, element, showAnswers: answers.show };
}

function nothing({ profile, search, by }) {
  if (profile || search || by) {
    return empty(ICON, "No answer fits", "Try fewer words, or all profiles and authors.");
  }
  const review = h("a.button.primary", { href: href("review") }, "Review documents");
  return empty(ICON, "No answers yet", "Each yes and no that anyone gives is listed here.", review);
}

function exportDialog(filter) {
  const { profile, by, search } = filter;
  const formats = { csv: "CSV, for a spreadsheet", jsonl: "JSON Lines" };
  const select = h("select", null, options(Object.entries(formats)));
  const which = [
    profile && ` for “${profile}”`,
    by && ` by ${by}`,
    search && ` that “${search}” finds`,
  ]
    .filter(Boolean)
    .join("");
  return formDialog({
    title: "Export answers",
    text: `The file holds every answer${which}, with its whole text. streamer can learn from it again.`,
    fields: field("Format", select),
    confirm: "Download",
    submit: () =>
      download("labels/export", { ...filter, format: select.value }, `labels.${select.value}`),
  });
}
