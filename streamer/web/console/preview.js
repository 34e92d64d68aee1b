// Which recent documents an edit would gain and lose, or a correction has.
import { command, get } from "./api.js";
import { commandDialog } from "./commands.js";
import { infoDialog, toast } from "./dialog.js";
import { fill, h } from "./dom.js";
import { count, number } from "./format.js";
import { matchList } from "./match-list.js";
import { statusOf } from "./status.js";
import { action, resource } from "./widgets.js";

const RECENT = { latest: 2000, limit: 10 };
const TYPING_PAUSE_MS = 300;
const REBUILD_NOTE = "This is the effect at once. Learning may then adjust the other rules.";
const NO_PREVIEW = "The rules are learned again, and you then see which documents changed.";

/**
 * A preview that follows a form. `draft` returns the draft's query for /v1/backtest, or nothing
 * while there is none. Call `update` when it may have changed.
 */
export function livePreview(profile, draft) {
  const body = h("div");
  const preview = resource(
    async () => {
      const query = draft();
      if (!query) return null;
      try {
        return await get("backtest", { profile, ...RECENT, ...query });
      } catch (failure) {
        // A rule that is half typed is no failure yet.
        if (failure.reason?.startsWith("bad_")) return { hint: failure.message };
        throw failure;
      }
    },
    (result) => {
      body.ariaBusy = null;
      if (result?.hint) fill(body, h("p.muted", null, `No preview: ${result.hint}`));
      else fill(body, result && comparison(result));
    },
    () => fill(body),
  );
  let timer;
  function update() {
    body.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(preview.refresh, TYPING_PAUSE_MS);
  }
  if (draft()) fill(body, h("p.muted", null, "Trying it on recent documents…"));
  preview.refresh();
  const attributes = { role: "group", "aria-label": "Preview", "aria-live": "polite" };
  return { element: h("div.preview", attributes, preview.problem, body), update };
}

export const editDraft = (command) => ({ edit: JSON.stringify(command) });

/** A `commandDialog` for an edit of a profile, with the documents that `draft` would change. */
export function confirmEdit({ command, draft = command, text = REBUILD_NOTE, ...question }) {
  const fields = livePreview(command.profile, () => editDraft(draft)).element;
  return commandDialog({ command, text, fields, ...question });
}

/** The recent documents that have changed with a profile since a version, or null if none has. */
export async function changesSince(profile, baseline, noun) {
  const result = await get("backtest", { profile, baseline, ...RECENT });
  const changed = result.draft.gained + result.draft.lost;
  if (!changed) return null;
  const title = `${count(changed, noun)} changed with it`;
  return { title, element: h("div.preview", null, h("div", null, comparison(result))) };
}

/**
 * Wraps `work`, which resolves to a message once the profile has learned. The message then gains
 * a way to the documents that have changed since this call.
 */
export function offeringChanges(profile, work, noun = "recent document") {
  const baseline = statusOf(profile)?.version;
  return async (reply) => {
    const message = await work(reply);
    if (baseline) offerChanges(profile, baseline, message, noun);
    return message;
  };
}

/** A `commandDialog` for `options()` that act only through learning, so that no draft shows them. */
export function relearnDialog(profile, options, { text = "", ...question }) {
  async function relearn() {
    if (statusOf(profile)?.status === "frozen") return "Saved. It acts once learning resumes.";
    await command("settle");
    return "Saved.";
  }
  return commandDialog({
    ...question,
    text: `${text} ${NO_PREVIEW}`,
    confirm: "Save",
    command: () => ({ command: "set_options", profile, ...options() }),
    done: offeringChanges(profile, relearn),
  });
}

async function offerChanges(profile, baseline, message, noun) {
  const changes = await changesSince(profile, baseline, noun).catch(() => null);
  if (!changes || !document.getElementById("toasts").textContent.includes(message)) return;
  const { title, element } = changes;
  toast([message, " ", action(title, () => infoDialog(title, element))]);
}

function comparison({ documents, draft, rows }) {
  if (!documents) return h("p.muted", null, "There are no recent documents to try it on.");
  const recent = count(documents, "recent document");
  if (!draft.gained && !draft.lost) return h("p.muted", null, `No difference on ${recent}.`);
  const changed = draft.gained + draft.lost;
  return [
    h(
      "p",
      null,
      h("strong", null, `${number(draft.gained)} gained, ${number(draft.lost)} lost`),
      ` of ${recent}.`,
    ),
    matchList(rows),
    changed > rows.length && h("p.small", null, `And ${number(changed - rows.length)} more.`),
  ];
}
