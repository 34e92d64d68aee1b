// Rules for the pointer and the keyboard that hold on every page.

/**
 * The second click of a double click does nothing. By then another control may be under the
 * pointer, such as the next document's button, so no control can guard against this by itself.
 */
export function ignoreDoubleClicks() {
  const ignore = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
}

/** Until `signal` aborts, run `handlers[key]` for a key, by its name in lower case. */
export function shortcuts(handlers, signal) {
  function onKey(event) {
    const handler = handlers[keyName(event)];
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const typing = event.target.closest("input:not([type=checkbox], [type=radio]), textarea");
    if (!handler || modified || typing || document.querySelector("dialog[open]")) return;
    // A list that has the focus would otherwise jump to the entry with this first letter.
    event.preventDefault();
    if (!event.repeat) handler();
  }
  addEventListener("keydown", onKey, { signal });
}

/** A layout with no Latin letters, such as Cyrillic, goes by the key's place on a US keyboard. */
function keyName({ key, code }) {
  const isLatin = /[\p{ASCII}\p{sc=Latin}]/u.test(key);
  return (isLatin ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
}
