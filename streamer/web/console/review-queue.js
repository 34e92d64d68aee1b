// The state of one review session. The next document shows at once, and answers are saved behind
// it, so a key always answers for the document on screen.
import { afterUndo } from "./answers/standing.js";
import { retraction, saveAnswer, standingLabels } from "./answers/store.js";
import { get, post } from "./api.js";
import { toast } from "./dialog.js";
import { state } from "./status.js";
import { resource } from "./widgets.js";

const AHEAD = 20;
const MAX_LIMIT = 200;
// Reviewers may share a token, so each tab names itself. It keeps the name over a reload.
const reviewer = (sessionStorage.reviewer ??= Math.random().toString(36).slice(2));

export class ReviewQueue {
  /** The item on screen. Undefined while loading, and null when there is none. */
  current;
  /** The last reply of /v1/review. */
  reply;
  search = "";
  /** Each `{ item, match, saving, state }`, in order. A skip has no `match`. */
  steps = [];
  #upcoming = [];
  #returned = [];
  #fetching = false;

  constructor(profile, log, onChange) {
    Object.assign(this, { profile, log, onChange });
    const fetch = () => {
      // The reply may still list the documents that are skipped, or not yet saved.
      const passed = this.steps.filter((step) => step.state !== "saved").length;
      const limit = Math.min(MAX_LIMIT, AHEAD + passed);
      return get("review", { profile, search: this.search, limit, reviewer });
    };
    this.candidates = resource(fetch, (reply) => this.#receive(reply));
  }

  get skipped() {
    return this.steps.filter((step) => !step.saving);
  }

  /** An undefined `match` skips. A document whose answer fails comes back. */
  answer(match) {
    const step = { item: this.current, match };
    // A key is never kept for later, since it would answer for a document that nobody has seen.
    if (!step.item) return toast("No document was on screen, so nothing was answered.", "warn");
    this.steps.push(step);
    if (match !== undefined) {
      step.saving = saveAnswer(step.item, this.profile, match);
      const summary = step.saving.then((reply) => ((step.state = "saved"), reply.summary));
      this.log.add(step.item.document, match, summary);
      step.saving.catch((failure) => {
        step.state = "failed";
        toast(`The answer is not confirmed, so its document is back. ${failure.message}`, "bad");
        if (this.steps.includes(step)) this.#bringBack(step.item);
      });
    }
    this.#advance();
  }

  /** A step that cannot be undone goes back in its place, so the next Undo tries it again. */
  undo() {
    const last = this.steps.at(-1);
    if (!last) return;
    const isUndone = (step) =>
      step === last || (step.item === last.item && step.state === "failed");
    const undone = last.saving ? this.steps.filter(isUndone) : [last];
    this.steps = this.steps.filter((step) => !undone.includes(step));
    const place = this.steps.length;
    this.#bringBack(last.item);
    if (!last.saving) return;
    const undoing = this.#withdraw(last.item.document.id, undone.toReversed());
    this.log.add(last.item.document, null, undoing);
    undoing.catch((failure) => {
      toast(`The answer was not undone. Undo tries it again. ${failure.message}`, "bad");
      this.steps.splice(place, 0, ...undone);
      this.onChange();
    });
  }

  async #withdraw(id, steps) {
    const { profile } = this;
    // An answer whose reply was lost may have been saved. It is known by its author and verdict.
    async function unconfirmed(match) {
      const [label] = (await standingLabels([id], { profile })).get(id) ?? [];
      return label?.by === (state.user.name ?? "console") && label.match === match && label;
    }
    let withdrawn = 0;
    for (const { saving, match } of steps) {
      const label = await saving.then(
        (reply) => reply.label,
        () => unconfirmed(match),
      );
      if (label) withdrawn += (await post("commands", retraction({ ...label, profile }))).retracted;
    }
    const outcome = withdrawn ? "Your answer is withdrawn." : "You have no answer to withdraw.";
    return afterUndo({ id, profile }, outcome);
  }

  unskip() {
    this.#returned.push(...this.skipped.map((step) => step.item));
    this.steps = this.steps.filter((step) => step.saving);
    this.#advance();
  }

  /** After `search` has changed. */
  restart() {
    [this.current, this.#upcoming, this.#returned] = [undefined, [], []];
    this.onChange();
    this.candidates.refresh();
  }

  #receive(reply) {
    this.reply = reply;
    this.#upcoming = reply.documents;
    if (!this.current) this.current = this.#next();
    this.onChange();
  }

  #advance() {
    this.current = this.#returned.shift() ?? this.#next() ?? undefined;
    this.onChange();
    this.#refill();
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
    const settled = this.steps.filter((step) => step.state !== "failed");
    const done = new Set(settled.map((step) => step.item.document.id));
    this.#upcoming = this.#upcoming.filter((item) => !done.has(item.document.id));
    const random = (this.steps.length + 1) % this.reply.random_every === 0;
    const fits = (item) => ["random", "audit"].includes(item.reason) === random;
    return this.#upcoming.find(fits) ?? this.#upcoming[0] ?? null;
  }

  #bringBack(item) {
    const others = [this.current, ...this.#returned];
    this.#returned = others.filter((other) => other && other.document.id !== item.document.id);
    this.current = item;
    this.onChange();
  }
}
