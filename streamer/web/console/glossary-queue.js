// The suggestions one at a time, commonest first, answered by keyboard.
import { fill, h } from "./dom.js";
import { count, percent } from "./format.js";
import { shortcuts } from "./input.js";
import { attempt, keyButton } from "./widgets.js";

/** A passage with the short form marked. */
export function context(text, short) {
  const literal = short.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pieces = text.split(new RegExp(`(?<!\\p{L})(${literal})(?!\\p{L})`, "iu"));
  const marked = pieces.map((piece, i) => (i % 2 ? h("mark", null, piece) : piece));
  return h("p.context", { dir: "auto" }, marked);
}

/**
 * The next entry is shown at once, and answers are saved in order behind it, so no key is lost.
 * `entries` gives the latest entries, and `draw` is to be called when they change.
 */
export function glossaryQueue(entries, edit, signal) {
  const element = h("section.panel.glossary-queue", { "aria-label": "Queue", tabindex: -1 });
  const visited = [];
  let saving = Promise.resolve();
  let shown;
  let keys = {};

  const find = (short) => entries().find((entry) => entry.short === short);
  const waiting = () =>
    entries().filter((entry) => entry.status === "suggested" && !visited.includes(entry.short));

  function next() {
    visited.push(shown.short);
    show(waiting()[0]);
  }

  function answer(action, long) {
    const { short } = shown;
    async function save() {
      // An earlier answer may have changed the guess. What is saved is what was on screen.
      if (action === "set" && find(short)?.long === long) await edit("approve", [short]);
      else await edit(action, [short], long);
    }
    const putBack = (failure) => {
      if (visited.includes(short)) visited.splice(visited.indexOf(short), 1);
      draw();
      throw new Error(`${short} was not saved. ${failure.message}`);
    };
    saving = saving.then(() => attempt(() => save().catch(putBack)));
    next();
  }

  const button = (key, label, work) => keyButton(keys, key, label, work);

  function show(entry) {
    [shown, keys] = [entry, {}];
    const back = visited.length > 0 && button("u", "Back", () => show(find(visited.pop())));
    if (!entry) return fill(element, h("h2", null, "No more suggestions"), h("div", null, back));
    const typed = h("input", { type: "text", "aria-label": "Another meaning", required: true });
    const onsubmit = (event) => (event.preventDefault(), answer("set", typed.value));
    typed.addEventListener("keydown", ({ key }) => key === "Escape" && element.focus());
    const guess = entry.long ? `${percent(entry.confidence)} sure` : "no guess";
    const left = count(waiting().length, "suggestion");
    const others = entry.runners_up.map(({ long }, i) =>
      button(String(i + 1), long, () => answer("set", long)),
    );
    fill(
      element,
      h("h2", { "aria-live": "polite" }, h("bdi", null, entry.short), ": ", entry.long || "?"),
      h("p.muted", null, `Seen ${count(entry.count, "time")}, ${guess}. ${left} left.`),
      entry.contexts.map((text) => context(text, entry.short)),
      h(
        "div.actions",
        null,
        entry.long && button("y", "Approve", () => answer("set", entry.long)),
        others,
        button("n", "Leave as written", () => answer("block")),
        button("s", "Skip", next),
        back,
      ),
      h(
        "form.actions",
        { onsubmit },
        button("t", "Type it", () => typed.focus()),
        typed,
      ),
    );
  }

  function draw() {
    // Never change the question under someone who is typing its answer.
    if (element.querySelector("input:focus")) return;
    const latest = shown && find(shown.short);
    show(
      latest && (latest.status === "suggested" || shown.status !== "suggested")
        ? latest
        : waiting()[0],
    );
  }

  const press = (key) => [key, () => element.isConnected && keys[key]?.()];
  shortcuts(Object.fromEntries([..."ynsut123"].map(press)), signal);
  return { element, draw };
}
