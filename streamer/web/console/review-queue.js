// Documents that are answered one after another. The next shows at once, and answers are saved
// behind it. Invariant: a key answers only for a document that has been on screen.
import { afterUndo } from "./answers/standing.js";
import { retraction, saveAnswer, standingLabels } from "./answers/store.js";
import { post } from "./api.js";
import { toast } from "./dialog.js";
import { state } from "./status.js";
import { resource } from "./widgets.js";

export const AHEAD = 20;
/** A key that comes sooner after a document appeared by itself was pressed before it was seen. */
const REACTION_MS = 500;

export class ReviewQueue {
  /** The item on screen. Undefined while loading, and null when there is none. */
  current;
  /** The last reply of /v1/review. */
  reply;
  /** Each `{ item, answers, state }`, in order. A skip has no answers. */
  steps = [];
  onChange = () => {};
  #upcoming = [];
  #returned = [];
  #fetching = false;
  #unseen;

  /**
   * `fetch` gives a reply of /v1/review, and is called again as documents run low if `refills`.
   * `report(document, match, outcome)` hears of each answer, and with a null `match` of each undo.
   */
  constructor(fetch, { refills, report }) {
    Object.assign(this, { refills, report });
    this.candidates = resource(fetch, (reply) => this.#receive(reply));
  }

  get isReady() {
    return Boolean(this.current) && this.current !== this.#unseen;
  }

  get skipped() {
    return this.steps.filter((step) => !step.answers.length);
  }

  /** The ids of the documents that are answered or skipped. */
  get done() {
    const settled = this.steps.filter((step) => step.state !== "failed");
    return new Set(settled.map((step) => step.item.document.id));
  }

  /** `verdicts` are pairs of profile and match, or none to skip. */
  answer(verdicts) {
    if (!this.isReady) return toast("No document was ready, so nothing was answered.", "warn");
    const item = this.current;
    const save = ([profile, match]) => ({ profile, match, saving: saveAnswer(item, profile, match) });
    const step = { item, answers: verdicts.map(save) };
    this.steps.push(step);
    if (verdicts.length) {
      const saved = Promise.all(step.answers.map(({ saving }) => saving));
      const summary = saved.then(([reply]) => ((step.state = "saved"), reply.summary));
      summary.catch((failure) => this.#fail(step, failure));
      this.report(item.document, step.answers[0].match, summary);
    }
    this.#advance();
  }

  /** A step that cannot be undone goes back in its place, so the next Undo tries it again. */
  undo() {
    const last = this.steps.at(-1);
    if (!last) return;
    const { document } = last.item;
    const isRetry = (step) => step.item.document.id === document.id && step.state === "failed";
    const undone = last.answers.length ? this.steps.filter((s) => s === last || isRetry(s)) : [last];
    this.steps = this.steps.filter((step) => !undone.includes(step));
    const place = this.steps.length;
    const others = [this.current, ...this.#returned];
    this.#returned = others.filter((other) => other && other.document.id !== document.id);
    this.current = last.item;
    this.onChange();
    if (!last.answers.length) return;
    const undoing = withdraw(document.id, undone.flatMap((step) => step.answers).toReversed());
    this.report(document, null, undoing);
    undoing.catch((failure) => {
      toast(`The answer was not undone. Undo tries it again. ${failure.message}`, "bad");
      this.steps.splice(place, 0, ...undone);
      this.onChange();
    });
  }

  unskip() {
    this.#returned.push(...this.skipped.map((step) => step.item));
    this.steps = this.steps.filter((step) => step.answers.length);
    this.#advance();
  }

  /** After what `fetch` asks for has changed. */
  restart() {
    [this.current, this.#upcoming, this.#returned] = [undefined, [], []];
    this.onChange();
    this.candidates.refresh();
  }

  /** Its document waits its turn, since the next key is meant for the one on screen. */
  #fail(step, failure) {
    step.state = "failed";
    toast(`The answer is not confirmed, so its document comes back. ${failure.message}`, "bad");
    if (!this.steps.includes(step)) return;
    this.#returned.push(step.item);
    this.#fillScreen();
  }

  #receive(reply) {
    [this.reply, this.#upcoming] = [reply, reply.documents];
    this.#fillScreen();
  }

  #fillScreen() {
    if (!this.current && (this.current = this.#next()) && this.steps.length) {
      const item = (this.#unseen = this.current);
      const release = () => item === this.#unseen && ((this.#unseen = null), this.onChange());
      setTimeout(release, REACTION_MS);
    }
    this.onChange();
  }

  #advance() {
    this.current = this.#next() ?? (this.refills ? undefined : null);
    this.onChange();
    if (this.refills) this.#refill();
  }

  /** One request at a time: each would discard the reply to the one before. */
  async #refill() {
    if (this.#fetching || this.#upcoming.length > AHEAD / 2) return;
    this.#fetching = true;
    const asked = this.steps.length;
    await this.candidates.refresh();
    this.#fetching = false;
    if (this.steps.length > asked) this.#refill();
  }

  /** Each reply replaces the list, so the turn of the random ones is counted here. */
  #next() {
    const { done } = this;
    this.#upcoming = this.#upcoming.filter((item) => !done.has(item.document.id));
    const random = (this.steps.length + 1) % this.reply.random_every === 0;
    const fits = (item) => ["random", "audit"].includes(item.reason) === random;
    return this.#returned.shift() ?? this.#upcoming.find(fits) ?? this.#upcoming[0] ?? null;
  }
}

async function withdraw(id, answers) {
  let withdrawn = 0;
  for (const { saving, profile, match } of answers) {
    // An answer whose reply was lost may have been saved. It is known by its author and verdict.
    async function unconfirmed() {
      const [label] = (await standingLabels([id], { profile })).get(id) ?? [];
      const isSame = profile === null ? label?.labels?.length === 0 : label?.match === match;
      return isSame && label.by === (state.user.name ?? "console") && label;
    }
    const label = await saving.then((reply) => reply.label, unconfirmed);
    if (label) withdrawn += (await post("commands", retraction({ ...label, profile }))).retracted;
  }
  const outcome = withdrawn ? "Your answer is withdrawn." : "You have no answer to withdraw.";
  return afterUndo({ id, profile: answers[0].profile }, outcome);
}
