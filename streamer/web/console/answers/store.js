// Saving, reading and undoing answers. An `item` is `{ document, source, sampled }`: `source` is
// the document's place in the log, and `sampled` says that the review queue drew it at random.
import { ApiError, command, post } from "../api.js";
import { refreshStatus, state } from "../status.js";

const OWN_KEPT = 500;
// A browser opens six connections to a host, and the status poll must always get one.
const lanes = [Promise.resolve(), Promise.resolve(), Promise.resolve()];
let sent = 0;
let unsaved = 0;
let changes = 0;
const events = new EventTarget();

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

/** Resolves, once it is learned, to the reply of /v1/answers. A null `profile` is a no for all. */
export async function saveAnswer({ document, source, sampled, audit }, profile, match) {
  const answer = profile === null ? { labels: [] } : { profile, match };
  const draw = Object.entries({ source, sampled, audit }).filter(([, value]) => value);
  const label = { ...document, ...answer, ...Object.fromEntries(draw), by: "console" };
  const lane = sent++ % lanes.length;
  const request = lanes[lane].then(() => post("answers", label));
  lanes[lane] = request.catch(() => {});
  unsaved++;
  const reply = await request.finally(() => unsaved--);
  if (reply.outcome === "refused") throw new ApiError({ reason: "refused", detail: reply.summary });
  localStorage.setItem("answers", JSON.stringify([...own(), reply.label?.at].slice(-OWN_KEPT)));
  answersChanged(reply.label?.id);
  return reply;
}

/** The command that withdraws what a row shows: with a `profile`, only the answer for that one. */
export const retraction = ({ id, at, by, profile }) => ({
  command: "retract",
  id,
  at,
  by,
  profile,
});

/** The labels of these documents that no later label has replaced, by id. */
export async function standingLabels(ids, filter) {
  if (!ids.length) return new Map();
  const { labels } = await command("list_labels", { ...filter, ids, max_characters: 1 });
  return Map.groupBy(labels, (label) => label.id);
}

/** The document with its whole text, as it was labelled last. */
export async function answeredItem(id) {
  const [label] = (await command("list_labels", { ids: [id], overruled: true })).labels;
  if (!label) throw new Error(`Document ${id} is no longer kept.`);
  const { title, text, fields, time, cleaned } = label;
  return { document: { id, title, text, fields, time, cleaned } };
}

/** Without named tokens all reviewers are `console`, so this browser remembers its own labels. */
export const isOwn = ({ at, by }) =>
  state.user?.name ? by === state.user.name : own().includes(at);

/** A mark for `follow`, which changes when anyone's answers may have. */
export const answersMark = () => [
  changes,
  state.status.profiles.map((p) => [p.name, p.version, p.positives, p.negatives]),
];

const own = () => JSON.parse(localStorage.getItem("answers") ?? "[]");

/** Tell the page that this tab has changed a document's answers. */
export function answersChanged(id) {
  changes++;
  events.dispatchEvent(new CustomEvent("change", { detail: id }));
  refreshStatus();
}

export function afterOwnAnswers(listener, signal) {
  events.addEventListener("change", ({ detail }) => listener(detail), { signal });
}
