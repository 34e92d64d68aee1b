import { fill, h } from "./dom.js";

const TOAST_SECONDS = 12;
let serial = 0;

export const STAY_OPEN = Symbol("stay open");

/**
 * A modal form. It stays open if `submit` returns STAY_OPEN, or fails, and then gives the reason.
 * A string that `submit` returns is shown as a message. What is sent cannot be called back, so
 * there is no Cancel meanwhile. `submit` is given `isOpen()`, since Back still closes the form.
 * Resolves to whether it ran. For a command, use `commandDialog` in commands.js.
 */
export function formDialog({
  title,
  text,
  fields,
  problem,
  confirm,
  submit,
  onInput,
  danger,
  dismissible = true,
  cancel = dismissible,
}) {
  const id = `dialog-${serial++}`;
  const error = h("p.error", { role: "alert" }, problem);
  const yes = h(danger ? "button.primary.danger" : "button.primary", { type: "submit" }, confirm);
  const no = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h(
    "form",
    { onsubmit, oninput: () => (fill(error), onInput?.()) },
    h("h2", { id }, title),
    text && h("p.muted", null, text),
    fields,
    error,
    h("div.actions", null, cancel && no, yes),
  );
  const oncancel = (event) => yes.ariaBusy && event.preventDefault();
  const dialog = h("dialog", { "aria-labelledby": id, oncancel }, form);
  const open = new AbortController();

  function setBusy(busy) {
    yes.ariaBusy = busy ? "true" : null;
    no.disabled = busy;
    dialog.setAttribute("closedby", dismissible && !busy ? "closerequest" : "none");
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (yes.ariaBusy) return;
    setBusy(true);
    try {
      const outcome = await submit(() => dialog.open);
      if (outcome === STAY_OPEN) return;
      dialog.close("done");
      if (outcome && typeof outcome === "string") toast(outcome);
    } catch (failure) {
      if (dialog.open) fill(error, failure.message);
      else toast(failure.message, "bad");
    } finally {
      setBusy(false);
    }
  }

  setBusy(false);
  // A dialog belongs to its page. `reloadPage` sends this event too, but stays on the page.
  const leave = ({ isTrusted }) => isTrusted && dismissible && dialog.close();
  addEventListener("hashchange", leave, { signal: open.signal });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      open.abort();
      dialog.remove();
      resolve(dialog.returnValue === "done");
    }),
  );
}

/** A modal that only shows something. */
export const infoDialog = (title, fields) =>
  formDialog({ title, fields, confirm: "Close", cancel: false, submit() {} });

export function field(label, control, hint) {
  control.id = `field-${serial++}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    null,
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/** A message in the bar under the page, where it covers nothing. Only good news fades. */
export function toast(message, tone = "good") {
  const dismiss = h("button.quiet", { onclick: () => note.remove() }, "Dismiss");
  const note = h(`div.toast.${tone}`, null, h("span", null, message), dismiss);
  fill(document.getElementById("toasts"), note);
  if (tone === "good") setTimeout(() => note.remove(), TOAST_SECONDS * 1000);
}
