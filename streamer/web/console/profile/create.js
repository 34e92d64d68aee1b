// Starting a profile from keywords, a description or examples.
import { post } from "../api.js";
import { field, formDialog } from "../dialog.js";
import { h } from "../dom.js";
import { excerpt } from "../format.js";
import { refreshStatus } from "../status.js";
import { action, empty, href, textInput } from "../widgets.js";

export const splitKeywords = (text) => text.split(/[,;，、]/);

/** Create it, and open its review queue. Resolves to a message. */
export async function createProfile(fields) {
  const { profile, summary } = await post("profiles", { ...fields, by: "console" });
  await refreshStatus();
  location.hash = href("review", { profile });
  return summary;
}

export const newProfileButton = (style = "") =>
  action("New profile", () => newProfileDialog(), { style, needs: "admin" });

export function firstProfile() {
  return empty(
    "profiles",
    "Start your first profile",
    "A profile is a topic for streamer to find. Give it a name and a few keywords. It matches at " +
      "once, and gets better with each document that you answer for.",
    newProfileButton(".primary"),
    h("a.button", { href: href("feed") }, "Find a document"),
  );
}

/** With a `document`, that is its first example. */
export function newProfileDialog(document) {
  const name = textInput();
  const input = (placeholder) => textInput({ required: false, placeholder });
  const keywords = input("smoke, fumes, burning smell");
  const description = input("Smoke or a smell of burning on board");
  const example = h("textarea", { rows: 3, dir: "auto" });
  const submit = () =>
    createProfile({
      profile: name.value,
      keywords: splitKeywords(keywords.value),
      description: description.value,
      like: document ? [document] : example.value.trim() ? [{ text: example.value }] : [],
    });
  return formDialog({
    title: "New profile",
    text: document
      ? `Its first example: ${excerpt(document.title || document.text, 160)}`
      : "Name it, and fill in any of the rest. Keywords are the quickest start.",
    fields: [
      field("Name", name),
      field("Keywords", keywords, "With commas between them. Any one of them makes a match."),
      field("Description", description),
      !document && field("Example", example, "Paste a text that belongs, to find more like it."),
    ],
    confirm: "Create",
    submit,
  });
}
