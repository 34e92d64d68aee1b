// Rows must not move while someone reads them or reaches for a button.
import { fill, h } from "./dom.js";
import { watch } from "./status.js";
import { action } from "./widgets.js";

export const isScrolled = () => document.getElementById("content").scrollTop > 160;

/**
 * Draws a list that changes by itself. `show(data)` calls `draw(data)` at once, unless `element` is
 * in use: then `offer` holds a button, and the data waits for that or for the person to leave.
 * After `expect()`, the next data is drawn in any case, since the person asked for it.
 *
 * `mark(data)` is what must differ for a redraw, and `label(data)` names the button.
 */
export function steadyList(element, draw, signal, options = {}) {
  const { mark = (data) => data, label = () => "Show the changes", isHeld, onShow } = options;
  const offer = h("div.offer");
  let drawn, latest, offered;

  const isInUse = () =>
    element.querySelector("article, tr") !== null &&
    (element.matches(":hover, :has(:focus-visible)") ||
      !getSelection().isCollapsed ||
      document.querySelector("dialog[open]") !== null ||
      isHeld?.());

  function setOffer(text) {
    if (offered === (offered = text)) return;
    const release = () => (onShow?.(), (drawn = undefined), show(latest));
    fill(offer, text && action(text, release, { style: ".primary", key: "offer" }));
  }

  function show(data) {
    latest = data;
    const now = JSON.stringify(mark(data));
    if (now === drawn) return setOffer(null);
    setOffer(drawn !== undefined && isInUse() ? label(data) : null);
    if (offered) return;
    drawn = now;
    draw(data);
  }

  watch(() => offered && show(latest), signal);
  return { offer, show, expect: () => ((drawn = undefined), setOffer(null)) };
}
