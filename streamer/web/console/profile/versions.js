import { command, get } from "../api.js";
import { commandDialog } from "../commands.js";
import { changes } from "../rule-changes.js";
import { field, formDialog, infoDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { livePreview } from "../preview.js";
import { follow, state, statusOf } from "../status.js";
import { action, badge, options, panel, resource } from "../widgets.js";

const FIRST = 6;

export function versionsPanel(profileName, signal) {
  const body = h("div");
  let versions = [];
  let all = false;

  function row({ version, at, cause, by }, i) {
    const about = `version ${version}`;
    const open = () => compare(profileName, version, versions);
    const origin = h("span.muted", null, ` ${moment(at)} · ${cause}${by ? ` by ${by}` : ""}`);
    const end = i
      ? action("Compare", open, { style: ".quiet", key: about, about })
      : badge("In force", "good");
    return h("li", null, h("span", null, h("strong", null, `Version ${version}`), origin), end);
  }

  function draw() {
    const rows = (all ? versions : versions.slice(0, FIRST)).map(row);
    const more = action(all ? "Show fewer" : "Show older", () => ((all = !all), draw()), {
      key: "more",
    });
    fill(body, h("ul.rows", null, rows), versions.length > FIRST && h("footer", null, more));
  }

  const kept = resource(
    () => command("list_versions", { profile: profileName }),
    (reply) => (({ versions } = reply), draw()),
  );
  follow(kept, () => statusOf(profileName)?.version, signal);
  return panel(
    "Versions",
    { lead: "Compare an earlier one, and roll back to it." },
    kept.problem,
    body,
  );
}

function compare(profile, old, versions) {
  const others = versions.filter(({ version }) => version !== old);
  const offered = others.map(({ version }) => [version, `Version ${version}`]);
  const select = h("select", null, options(offered));
  const list = h("div.comparison", { tabindex: 0, role: "group", "aria-label": "Changes" });
  const difference = resource(
    () => get("profiles/comparison", { profile, old, new: select.value }),
    (comparison) => fill(list, changes(comparison, others[select.selectedIndex].profile.method)),
    () => fill(list),
  );
  const documents = livePreview(profile, () => ({ baseline: old, version: select.value }));
  select.onchange = () => (difference.refresh(), documents.update());
  difference.refresh();
  const title = `Changes from version ${old}`;
  const fields = [field("To", select), difference.problem, list, documents.element];
  if (state.user.role !== "admin") return infoDialog(title, fields);
  const confirm = `Roll back to version ${old}…`;
  return formDialog({ title, fields, confirm, submit() {} }).then(
    (chosen) => chosen && rollBack(profile, old),
  );
}

function rollBack(profile, version) {
  const freeze = h("input", { type: "checkbox", checked: true });
  const advice = "Freeze after rolling back, or learning moves the rules on again";
  return commandDialog({
    title: `Roll back to version ${version}?`,
    text: "Compared with the version in force:",
    fields: [
      livePreview(profile, () => ({ version })).element,
      h("label.check", null, freeze, advice),
    ],
    confirm: "Roll back",
    askFirst: true,
    command: () => ({ command: "roll_back", profile, version, freeze: freeze.checked }),
    done: `The rules of version ${version} are in force again.`,
  });
}
