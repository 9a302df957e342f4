import { button, emptyState, make, reconcile } from "./dom.js";
import { count } from "./words.js";

const STEPS_AT_A_TIME = 200;

/** @param {string} style @param {string} speaker @param {import("./dom.js").Child[]} parts */
function bubble(style, speaker, ...parts) {
  return make("div", `bubble ${style}`, make("span", "label", speaker), ...parts);
}

/** @param {Step} step */
function turn(step) {
  const { exchange, task, tokens } = step;
  const where = task ? ` · task ${task}` : "";
  const told = step.outcome && make("p", step.tone === "plain" ? "muted" : step.tone, `→ ${step.outcome}`);
  if (!exchange)
    return make(
      "div",
      "turn",
      bubble("effect mono", (step.tool || "Wait") + where, make("p", {}, step.title), told),
    );
  return make(
    "div",
    "turn",
    exchange.input && bubble("input", `To ${exchange.agent}${where}`, make("p", {}, exchange.input)),
    bubble(
      "reply",
      exchange.agent + where + (tokens ? ` · ${count(tokens)} tokens` : ""),
      step.is_open && make("p", "muted", "No reply yet."),
      exchange.text && make("p", {}, exchange.text),
      ...exchange.calls.map((call) => make("p", "call mono", call)),
      step.tone !== "plain" && told,
    ),
  );
}

export function conversation() {
  const element = make("div", "conversation");
  let limit = STEPS_AT_A_TIME;

  /** @param {Step[]} steps */
  function show(steps) {
    /** @param {Step} step */
    const isPart = (step) =>
      step.exchange || (step.tool && step.kind !== "observation") || step.kind === "wait";
    const parts = steps.some((step) => step.exchange)
      ? steps.filter((step) => isPart(step) && !step.is_rewound)
      : [];
    const showMore = () => {
      limit += STEPS_AT_A_TIME;
      show(steps);
    };
    /** @type {[string, () => HTMLElement][]} */
    const wanted = parts.slice(-limit).map((step) => [`${step.number} ${step.is_open}`, () => turn(step)]);
    if (parts.length > limit)
      wanted.unshift([`more ${steps.length}`, () => button("Show earlier turns", showMore)]);
    if (!parts.length)
      wanted.push(["none", () => emptyState("No conversation", "This run has asked no model.")]);
    reconcile(element, wanted);
  }
  return { element, show };
}
