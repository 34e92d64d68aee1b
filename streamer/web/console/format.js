export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** Rounded down, so that a score under a threshold, or a rule that errs, never looks otherwise. */
export const percent = (share) =>
  Number.isFinite(share) ? `${Math.floor(share * 100 + 1e-9)}%` : "–";

export const signed = (value) =>
  Number.isFinite(value) ? `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}` : "–";

export function moment(at) {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "medium" });
}

export function excerpt(text, length) {
  const points = Array.from(text.slice(0, 2 * length + 2));
  return points.length > length ? `${points.slice(0, length).join("").trimEnd()}…` : text;
}
