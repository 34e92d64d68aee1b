import { runCommand } from "../commands.js";
import { precisionField } from "../pages/groups.js";
import { fill, h } from "../dom.js";
import { number, percent } from "../format.js";
import { editDraft, livePreview, relearnDialog } from "../preview.js";
import { checkLink, heldOut, qualityFigures } from "../quality.js";
import { histogram, scale, sum } from "./histogram.js";
import { statusOf, watch } from "../status.js";
import { action, panel } from "../widgets.js";

const LEAD = "Raise it for fewer wrong matches. Lower it for fewer misses.";

export function thresholdPanel(profileName, signal) {
  const slider = h("input", { type: "range", min: 0, max: 100, "aria-label": "Threshold" });
  const [plot, cut, value] = [h("div"), h("div.cut"), h("output.value")];
  const [trained, live, actions, relevance] = [h("div"), h("div"), h("div.actions"), h("div")];
  const chart = h("div.chart", null, h("div.plot", null, cut, plot), slider, scale(), relevance);
  const aimed = h("div.stack");
  let profile, summary;
  let moved = false;
  const command = () => ({
    command: "set_options",
    profile: profileName,
    threshold: slider.valueAsNumber / 100,
  });
  const preview = livePreview(profileName, () => moved && editDraft(command()));

  function draw() {
    if (!profile) return;
    if (!moved) slider.value = Math.round(profile.threshold * 100);
    const step = slider.valueAsNumber;
    preview.element.hidden = !moved;
    slider.ariaValueText = `${step}%`;
    cut.style.left = `${step}%`;
    fill(value, `${step}%`);
    const cancel = action("Cancel", () => ((moved = false), draw()), { style: ".quiet" });
    const aim = action("Aim for a precision", aimForPrecision, { needs: "admin" });
    fill(
      actions,
      !moved && aim,
      moved && [cancel, action("Set threshold", apply, { style: ".primary", needs: "admin" })],
    );
    if (summary) fill(trained, onExamples(summary, step));
  }

  function apply() {
    function done() {
      moved = false;
      draw();
      slider.focus();
      return `The threshold is now ${percent(profile.threshold)}.`;
    }
    const question = { title: "Set the threshold?", confirm: "Set threshold" };
    return runCommand({ command: command(), done, ...question });
  }

  function aimForPrecision() {
    const hint =
      "The share of matches that should be right. Leave it empty for the usual threshold.";
    const precision = precisionField(profile.controls.precision, hint);
    return relearnDialog(profileName, () => ({ precision: precision.value() }), {
      title: "Aim for a precision",
      text: "The threshold is then chosen for you, and kept current as answers arrive.",
      fields: precision.element,
    });
  }

  function drawChart() {
    if (!profile || !summary) return;
    fill(plot, histogram(summary.member_strengths, summary.other_strengths));
    const caption =
      "The threshold applies to the best rule that fires. These are the published scores:";
    const scores = h("div.plot", null, histogram(summary.members, summary.others));
    fill(relevance, profile.method === "hybrid" && [h("p.small", null, caption), scores, scale()]);
  }

  slider.oninput = () => {
    moved = slider.valueAsNumber !== Math.round(profile.threshold * 100);
    preview.update();
    draw();
  };
  let drawnQuality;
  function drawLive() {
    const { quality } = statusOf(profileName) ?? {};
    if (!quality || drawnQuality === (drawnQuality = JSON.stringify(quality))) return;
    fill(live, qualityFigures(quality, checkLink("profile", profileName)));
  }
  watch(drawLive, signal);
  drawLive();

  const figures = h("div.figures", null, live, trained);
  const content = h("div.threshold", null, chart, figures);
  const element = panel("Threshold", { lead: LEAD, actions }, content, preview.element, aimed);
  element.querySelector("h2").append(" ", value);
  return {
    element,
    show(shown) {
      profile = shown;
      // A profile that matches nothing yet has no scores to set a threshold among.
      element.hidden = !profile.rules.length && Boolean(profile.status_detail);
      const { precision } = profile.controls;
      const aim =
        precision && h("p", null, `The threshold aims for a precision of ${percent(precision)}.`);
      aimed.hidden = !precision;
      fill(aimed, aim, heldOut(profile.held_out, "of the yes examples match", "matches"));
      drawChart();
      draw();
    },
    showSummary(shown) {
      summary = shown;
      drawChart();
      draw();
    },
  };
}

/** Counts, and no precision: the profile learned from these examples. */
function onExamples({ member_strengths: members, other_strengths: others }, step) {
  const part = (bins) => `${number(sum(bins.slice(step)))} of ${number(sum(bins))}`;
  const title = "On the training examples";
  return h(
    "div",
    { role: "group", "aria-label": title },
    h("h3", null, title),
    h("p", null, `${part(members)} yes and ${part(others)} no reach this threshold.`),
    h("p.small", null, "The profile learned from these. Expect less on new documents."),
  );
}
