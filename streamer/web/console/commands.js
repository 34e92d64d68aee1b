// Every command that changes something is sent from here. Its dry run is asked first, and it is
// sent only once the person has seen all the warnings of that run.
//
// `command` is the message for /v1/commands. `done` says what happened: a sentence, or a function
// from the reply to one.
import { post } from "./api.js";
import { formDialog, STAY_OPEN } from "./dialog.js";
import { fill, h } from "./dom.js";
import { refreshStatus } from "./status.js";
import { note } from "./widgets.js";

const listeners = new Set();

/** Until `signal` aborts, await `listener(command)` after each command from this tab. */
export function afterCommands(listener, signal) {
  listeners.add(listener);
  signal.addEventListener("abort", () => listeners.delete(listener));
}

/** For a button: act at once, or ask first if there are warnings. Resolves to a message, if any. */
export async function runCommand({ command, done, ...question }) {
  const warnings = await dryRun(command);
  if (!warnings.length) return send(command, done, warnings);
  await ask({ command, done, ...question }, warnings);
}

/**
 * A `formDialog` that sends a command. Where its fields make the command, `command` is a function,
 * and warnings appear on the first submit, unless `askFirst`. Resolves to whether it was sent.
 */
export async function commandDialog({ askFirst, ...question }) {
  const known = askFirst || typeof question.command !== "function";
  return ask(question, known ? await dryRun(await valueOf(question.command)) : []);
}

function ask({ command, done, fields, ...question }, warnings) {
  const list = h("div.stack.consequences", { role: "group", "aria-label": "Consequences" });
  list.ariaLive = "polite";
  let shown;
  function show(sentences, ...advice) {
    shown = sentences;
    const notes = sentences.map((sentence) => note("warn", sentence));
    fill(list, notes, advice);
  }
  async function submit(isOpen) {
    const [message, seen] = [await valueOf(command), shown];
    const current = await dryRun(message);
    if (!isOpen()) return "Nothing was changed.";
    if (current.every((sentence) => seen.includes(sentence))) return send(message, done, seen);
    show(current, h("p", null, `Nothing is changed yet. Choose ${question.confirm} to go on.`));
    return STAY_OPEN;
  }
  show(warnings);
  return formDialog({ ...question, fields: [fields, list], submit, onInput: () => show([]) });
}

async function dryRun(command) {
  return (await post("commands", { ...command, dry_run: true })).warnings ?? [];
}

async function send(command, done, seen) {
  const reply = await post("commands", command);
  await Promise.all([refreshStatus(), ...Array.from(listeners, (listener) => listener(command))]);
  const unseen = (reply.warnings ?? []).filter((sentence) => !seen.includes(sentence));
  return [await valueOf(done, reply), ...unseen].filter(Boolean).join(" ");
}

const valueOf = (given, argument) => (typeof given === "function" ? given(argument) : given);
