import { h } from "./dom.js";
import { formDialog, field } from "./dialog.js";

let asking = null;

/** One prompt, however many requests wait for it. The token lasts as long as the tab. */
export function askForToken(refused) {
  asking ??= prompt(refused).finally(() => (asking = null));
  return asking;
}

export const hasToken = () => sessionStorage.getItem("token") !== null;

/** Forget the token, and all that was read with it. */
export function signOut() {
  sessionStorage.clear();
  location.reload();
}

function prompt(refused) {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  return formDialog({
    title: "Enter the access token",
    text: "This streamer is protected. Whoever runs it can give you its token.",
    fields: field("Token", input),
    problem: refused && "That token was not accepted.",
    confirm: "Sign in",
    dismissible: false,
    submit: () => sessionStorage.setItem("token", input.value.trim()),
  });
}
