import { call } from "./api.js";
import { codeBlock, emptyState, fill, make } from "./dom.js";
import { cost, count, duration, moment, placeName } from "./words.js";

/** @type {Record<Step["kind"], string>} */
const kindNames = {
  model: "Model request",
  write: "Write",
  read: "Read",
  wait: "Wait",
  observation: "Observation",
  event: "Event",
};

/** @param {Step} step @param {StepDetail} detail */
function facts(step, detail) {
  /** @type {[string, string | false][]} */
  const pairs = [
    ["Began", moment(detail.at_us)],
    ["Took", step.is_open ? "No outcome yet" : duration(step.took_us)],
    ["Model", detail.model],
    ["Tokens", step.tokens > 0 && count(step.tokens)],
    ["Cost", Boolean(detail.cost) && cost(detail.cost)],
    ["Tool", step.tool],
    ["Decided by", detail.by],
    ["Reason", detail.why],
    ["Taken back", step.is_rewound && "By a retry"],
  ];
  const known = pairs.flatMap(([name, value]) =>
    value ? [make("dt", {}, name), make("dd", {}, value)] : [],
  );
  return make("dl", "facts", ...known);
}

/** @param {Step} step @param {StepDetail} detail */
function excerpt(step, detail) {
  const lines = detail.excerpt.map(({ line, text }) =>
    make(
      "div",
      line === step.place?.line ? "here" : "",
      make("span", "muted", String(line).padStart(4)),
      `  ${text}`,
    ),
  );
  return make("div", "field", make("span", "label", placeName(step.place)), make("pre", "excerpt", ...lines));
}

/** @param {string} runId */
export function stepPanel(runId) {
  const element = make("aside", { className: "panel detail", ariaLabel: "The chosen step" });
  /** @type {Step | null} */
  let chosen = null;
  let isLoading = false;

  // A held key chooses many steps, and only the last is fetched.
  /** @param {Step | null} step */
  async function show(step) {
    chosen = step;
    if (!step) fill(element, emptyState("No step chosen", "Choose one to see what it sent and got."));
    if (!step || isLoading) return;
    isLoading = true;
    const detail = await call("step", { run: runId, number: step.number }).finally(() => (isLoading = false));
    if (chosen !== step) return show(chosen);
    fill(
      element,
      make("h2", {}, make("span", `dot ${step.kind}`), `${kindNames[step.kind]}, entry ${step.number}`),
      facts(step, detail),
      detail.excerpt.length > 0 && excerpt(step, detail),
      detail.sent && codeBlock("Sent", detail.sent),
      detail.got && codeBlock("Got", detail.got),
    );
  }
  show(null);
  return { element, show, chosen: () => chosen };
}
