// One poll of the daemon's state, which every page follows. It rests while the tab is hidden.
import { get } from "./api.js";

const SECONDS = 2;
// The status is read from memory, so a daemon that takes this long is hung.
const TIMEOUT_SECONDS = 5;
const listeners = new Set();

/** The last reply of /v1/status, the failure of the last request if it failed, and /v1/me. */
export const state = { status: null, failure: null, user: null };

export function watch(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

export async function refreshStatus() {
  try {
    // The token, or its role, may have changed since the last poll.
    const replies = ["me", "status"].map((path) => get(path, {}, TIMEOUT_SECONDS));
    [state.user, state.status] = await Promise.all(replies);
    state.failure = null;
  } catch (failure) {
    state.failure = failure;
  }
  for (const listener of Array.from(listeners)) listener();
}

export async function poll() {
  if (!document.hidden || !state.status) await refreshStatus();
  setTimeout(poll, SECONDS * 1000);
}

/**
 * Refresh a resource now, then whenever `mark()` changes or its last fetch failed, one fetch at a
 * time. Returns a function that checks the mark before the next poll.
 */
export function follow(resource, mark, signal) {
  let seen, busy;
  async function check() {
    const now = JSON.stringify(mark());
    if (busy || (now === seen && !resource.failed)) return;
    [seen, busy] = [now, true];
    await resource.refresh();
    busy = false;
  }
  watch(() => state.failure || check(), signal);
  check();
  return check;
}

export const statusOf = (name) => state.status.profiles.find((profile) => profile.name === name);

export const scoringProfiles = () => state.status.profiles.filter((p) => p.status !== "retired");
