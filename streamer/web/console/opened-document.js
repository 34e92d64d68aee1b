// The document in Try it. Its address names it, so that a new tab finds it again. The tab itself
// keeps it too, with what was typed, since the log may drop it.
import { answeredItem } from "./answers/store.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { href } from "./widgets.js";

const addressOf = (item) => href("try", { id: item?.document.id, ...item?.source });
const kept = () => JSON.parse(sessionStorage.getItem("draft") ?? "{}");

/** An item whose document has only an id is looked up among the answered ones. */
export function explainLink(item) {
  const onclick = () => keep(item.document.text === undefined ? {} : { opened: item });
  return h("a.button.quiet", { href: addressOf(item), onclick }, "Explain");
}

/** `opened`, the item that the page's query names, if any, and `draft`, the text for the form. */
export async function loadDraft({ id, topic, partition, offset }) {
  const source = topic && { topic, partition: Number(partition), offset: Number(offset) };
  let { opened, edited } = kept();
  if (id && addressOf(opened) !== addressOf({ document: { id }, source })) {
    [opened, edited] = [await find(id, source), null];
  }
  return { opened, draft: edited ?? opened?.document ?? { title: "", text: "" } };
}

export function keepDraft(opened, draft) {
  history.replaceState(null, "", addressOf(opened));
  keep({ opened, edited: draft === opened?.document ? null : draft });
}

async function find(id, source) {
  const document = source && (await get("documents", source).catch(unlessGone));
  return document?.id === id ? { document, source } : answeredItem(id);
}

function unlessGone(failure) {
  if (failure.reason !== "not_found") throw failure;
}

function keep(state) {
  try {
    sessionStorage.setItem("draft", JSON.stringify(state));
  } catch {
    // It is too long for the browser's storage, and an older one must not take its place.
    sessionStorage.removeItem("draft");
  }
}
