// A profile's learning options: bans, disabled rules, method and negations.
import { commandDialog } from "../commands.js";
import { field } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { confirmEdit, editDraft, livePreview, relearnDialog } from "../preview.js";
import { ruleText } from "../rule-text.js";
import { state } from "../status.js";
import { action, attempt, options, panel, textInput } from "../widgets.js";

const METHODS = { weighted: "Weighted: rules add up", hybrid: "Hybrid: any one good rule decides" };

const DAY = 86_400;
const HALF_LIVES = [0, 7, 30, 90, 365].map((days) => days * DAY);
const halfLifeName = (seconds) =>
  seconds ? `Count half after ${count(seconds / DAY, "day")}` : "Never fade";

export function optionsPanel() {
  const [banned, disabled] = [h("div"), h("div")];
  const [negations, rulesOnly] = [0, 1].map(() => h("input", { type: "checkbox" }));
  const rulesOnlyLabel = h("label.check", null, rulesOnly, "Score by the rules alone");
  const method = h("select", null, options(Object.entries(METHODS)));
  const halfLife = h("select");
  for (const each of [method, negations, rulesOnly, halfLife]) {
    each.disabled = state.user.role !== "admin";
  }
  let profile;

  const setting = (fields) => ({ command: "set_options", profile: profile.name, ...fields });
  // Whatever the answer, the control then shows what is in force.
  const asking = (ask) => () => attempt(ask).then(() => show(profile));
  halfLife.onchange = asking(() => {
    const seconds = Number(halfLife.value);
    const title = `Old answers: ${halfLifeName(seconds).toLowerCase()}?`;
    return relearnDialog(profile.name, () => ({ half_life: seconds }), { title, askFirst: true });
  });
  negations.onchange = asking(() =>
    confirmEdit({
      command: setting({ negations: negations.checked }),
      title: `${negations.checked ? "Allow" : "Forbid"} rules that test for an absent word?`,
      confirm: "Save",
      done: "Saved.",
    }),
  );
  rulesOnly.onchange = asking(() => {
    const wanted = rulesOnly.checked;
    const [title, text] = wanted
      ? ["Score by the rules alone?", "The rules then say it all, but are usually less accurate."]
      : ["Count all the words too?", "Each word then adds its evidence to that of the rules."];
    const question = { title, text, askFirst: true };
    return relearnDialog(profile.name, () => ({ rules_only: wanted }), question);
  });
  method.onchange = asking(() =>
    confirmEdit({
      command: setting({ method: method.value }),
      title: `Switch to the ${method.value} method?`,
      text: "The rules are learned again. Each method has a threshold of its own.",
      confirm: "Switch",
    }),
  );

  function show(shown) {
    profile = shown;
    const { controls } = profile;
    negations.checked = controls.negations;
    rulesOnly.checked = Boolean(controls.rules_only);
    rulesOnlyLabel.hidden = profile.method !== "weighted";
    method.value = profile.method;
    const current = controls.half_life ?? 0;
    const offered = new Map([...HALF_LIVES, current].map((each) => [each, halfLifeName(each)]));
    fill(halfLife, options([...offered], current));
    const item = (text, label, kind, fields) => {
      const question = {
        command: { command: kind, profile: profile.name, ...fields },
        title: `${label} ${text}?`,
        confirm: label,
      };
      const undo = action(label, () => confirmEdit(question), {
        style: ".quiet",
        key: text,
        about: text,
        needs: "admin",
      });
      return h("li", null, ruleText(text), undo);
    };
    const bans = controls.banned.map((term) =>
      item(term, "Allow", "ban_term", { term, banned: false }),
    );
    const rules = controls.disabled.map(({ id, text }) =>
      item(text, "Enable", "mark_rule", { rule: id, mark: "enable" }),
    );
    fill(banned, listing(bans, "None. Ban a word that misleads, such as a signature or a name."));
    fill(disabled, listing(rules, "None."));
  }

  const element = panel(
    "Learning",
    {
      lead: "These choices outlast all relearning.",
      actions: action("Ban a word", () => ban(profile.name), { needs: "admin" }),
    },
    h("h3", null, "Banned words"),
    banned,
    h("h3", null, "Disabled rules"),
    disabled,
    field("Method", method),
    field("Old answers", halfLife, "Let them fade if what belongs here changes with time."),
    h("label.check", null, negations, "Rules may test that a word is absent"),
    rulesOnlyLabel,
  );
  return { element, show };
}

const listing = (items, otherwise) =>
  items.length ? h("ul.rows", null, items) : h("p.muted", null, otherwise);

function ban(profile) {
  const term = textInput();
  const command = () => ({ command: "ban_term", profile, term: term.value });
  const preview = livePreview(profile, () => term.value.trim() && editDraft(command()));
  term.oninput = preview.update;
  return commandDialog({
    title: "Ban a word",
    text: "This profile will learn nothing from it, in any of its forms.",
    fields: [field("Word or phrase", term), preview.element],
    confirm: "Ban",
    command,
  });
}
