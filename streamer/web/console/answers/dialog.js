// Answering for one document.
import { field, formDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { excerpt } from "../format.js";
import { createProfile } from "../profile/create.js";
import { scoringProfiles, state } from "../status.js";
import { profileSelect, textInput } from "../widgets.js";
import { answerFor, correct, liveAnswerRows } from "./standing.js";

/** Ask whether the item belongs to a profile, at first the `suggested` one, or starts a new one. */
export async function labelDialog(item, suggested = scoringProfiles()[0]?.name) {
  const { document } = item;
  const select = profileSelect(
    scoringProfiles(),
    suggested,
    state.user.role === "admin" && "A new profile…",
  );
  const newName = textInput();
  const naming = field("Name", newName, "This document becomes its first example.");
  const [yes, no] = [0, 1].map(() => h("input", { type: "radio", name: "answer" }));
  const replaces = h("small");
  const answering = h(
    "fieldset.choices",
    { "aria-label": "Answer" },
    h("label.check", null, yes, "Yes, it belongs"),
    h("label.check", null, no, "No, it does not"),
    replaces,
  );
  let labels = [];

  function draw() {
    naming.hidden = newName.disabled = select.value !== "";
    answering.hidden = !naming.hidden;
    const standing = answerFor(labels, select.value);
    const word = standing ? "yes" : "no";
    fill(replaces, standing !== null && `The answer that stands is ${word}. Yours replaces it.`);
  }
  select.onchange = () => {
    yes.checked = no.checked = false;
    draw();
  };
  draw();
  newName.autofocus = !newName.disabled;

  async function submit() {
    if (!select.value) return createProfile({ profile: newName.value, like: [document] });
    if (!yes.checked && !no.checked) throw new Error("Choose yes or no.");
    return correct(item, select.value, yes.checked);
  }

  const open = new AbortController();
  await formDialog({
    title: suggested ? "Label this document" : "Start a profile from this document",
    text: excerpt(document.title || document.text, 160),
    fields: [
      suggested && field("Profile", select),
      naming,
      answering,
      liveAnswerRows(item, open.signal, (found) => ((labels = found), draw())),
    ],
    confirm: "Save",
    submit,
  });
  open.abort();
}
