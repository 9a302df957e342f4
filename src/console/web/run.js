import { call } from "./api.js";
import { itemCards } from "./cards.js";
import { conversation } from "./conversation.js";
import { button, codeBlock, field, make, reconcile } from "./dom.js";
import { ask, submitButton } from "./forms.js";
import { arrange } from "./rows.js";
import { stepPanel } from "./step.js";
import { waterfall } from "./waterfall.js";
import * as words from "./words.js";

/** @param {Run} run */
function askToRetry(run) {
  const names = {
    timeout_seconds: "Timeout in seconds",
    max_tokens: "Tokens",
    max_model_calls: "Model requests",
    max_cost: "Cost",
  };
  const inputs = Object.entries(names).map(([name, label]) => {
    const [min, step] = name === "max_cost" ? ["0.000001", "any"] : ["1", "1"];
    return { label, input: make("input", { name, type: "number", min, step, placeholder: "As before" }) };
  });
  const limits = () =>
    inputs.flatMap(({ input }) => (input.value ? [[input.name, input.valueAsNumber]] : []));
  const hasMetLimit = run.status === "budget_exhausted" || run.status === "timed_out";
  const fields = [
    make(
      "p",
      {},
      "It goes on from just before it failed or was stopped. No write that succeeded is repeated.",
    ),
    ...(hasMetLimit
      ? inputs.map(({ label, input }) => field(`New limit: ${label.toLowerCase()}`, input))
      : []),
  ];
  const action = () => ({ run: run.id, verb: "retry", limits: Object.fromEntries(limits()) });
  ask("Retry this run?", fields, submitButton("Retry"), action);
}

/** @param {Run} run */
function header(run) {
  /** @param {string} title @param {string} text @param {HTMLElement} confirm @param {string} verb */
  const confirming = (title, text, confirm, verb) => () =>
    ask(title, [make("p", {}, text)], confirm, () => ({ run: run.id, verb }));
  const resume = confirming(
    "Resume this run?",
    "It goes on in the console's process.",
    submitButton("Resume"),
    "resume",
  );
  const warning = "It stops and runs its cleanup. A write in flight finishes first, and none is undone.";
  const cancel = confirming("Cancel this run?", warning, submitButton("Cancel the run", "danger"), "cancel");
  const isFinished = words.isFinished(run.status);
  const actions = make(
    "div",
    "buttons",
    run.can_go_on && button("Resume…", resume, "primary"),
    isFinished && run.status !== "completed" && button("Retry…", () => askToRetry(run), "primary"),
    !isFinished && button("Cancel…", cancel),
  );
  return make("header", "run-head", make("h1", "mono", run.id), words.statusPill(run.status), actions);
}

/** @param {Run} run */
function figures(run) {
  const pairs = [
    ["Program", words.fileName(run.program)],
    ["Started", words.moment(run.created_us)],
    ["Took", words.isFinished(run.status) ? words.duration(run.updated_us - run.created_us) : "–"],
    ["Model requests", words.count(run.model_calls)],
    ["Tool calls", words.count(run.tool_calls)],
    ["Tokens in / out", `${words.count(run.input_tokens)} / ${words.count(run.output_tokens)}`],
    ["Cost", words.cost(run.cost)],
  ];
  const parts = pairs.map(([name, value]) =>
    make("div", {}, make("dt", "label", name), make("dd", {}, value)),
  );
  return make("dl", "panel figures", ...parts);
}

/** @param {[name: string, panel: HTMLElement][]} panels @param {() => void} onChange */
function tabs(panels, onChange) {
  const buttons = panels.map(([name], index) =>
    Object.assign(
      button(name, () => choose(index)),
      { role: "tab" },
    ),
  );
  /** @param {number} chosen */
  function choose(chosen) {
    panels.forEach(([, panel], index) => {
      Object.assign(panel, { role: "tabpanel", hidden: index !== chosen });
      buttons[index].ariaSelected = String(index === chosen);
    });
    onChange();
  }
  choose(0);
  return make(
    "div",
    {},
    make("div", { className: "tabs", role: "tablist" }, ...buttons),
    ...panels.map(([, panel]) => panel),
  );
}

/**
 * @param {string} runId
 * @returns {Page}
 */
export function runPage(runId) {
  /** @type {Map<number, Step>} */
  const steps = new Map();
  let known = { status: "", updated_us: 0, entry_count: 0 };
  const [top, data, cards] = [make("div", "stack"), make("div", "stack"), make("div", "cards")];
  const detail = stepPanel(runId);
  const timeline = waterfall(detail.show);
  const talk = conversation();
  const inTaskOrder = () => arrange(steps.values()).rows.flatMap((row) => row.step ?? []);
  const showTalk = () => talk.element.hidden || talk.show(inTaskOrder());
  const views = tabs(
    [
      ["Timeline", make("div", "split", timeline.element, detail.element)],
      ["Conversation", talk.element],
      ["Input and result", data],
    ],
    showTalk,
  );

  /** @param {Run} run @param {string} trouble */
  function showSummary(run, trouble) {
    const place = run.error_place ? ` (${words.placeName(run.error_place)})` : "";
    const notices = [
      run.error && run.error + place,
      trouble && `The console could not go on with it: ${trouble}`,
    ];
    /** @param {string} text @returns {[string, () => HTMLElement]} */
    const notice = (text) => [text, () => make("p", "notice bad", text)];
    reconcile(top, [
      [`${run.status} ${run.can_go_on}`, () => header(run)],
      [`${run.status} ${run.updated_us}`, () => figures(run)],
      ...notices.filter(Boolean).map(notice),
    ]);
    reconcile(cards, itemCards(run));
    reconcile(data, [
      ["program", () => codeBlock("Program", run.program)],
      ["call", () => codeBlock("Input", run.call)],
      [`result ${run.result}`, () => codeBlock("Result", run.result || "null")],
    ]);
  }

  async function refresh() {
    const { run, trouble, news } = await call("run", { run: runId, ...known });
    known = {
      status: run.status,
      updated_us: run.updated_us,
      entry_count: news?.entry_count ?? known.entry_count,
    };
    showSummary(run, trouble);
    if (!news?.steps.length) return;
    for (const step of news.steps) steps.set(step.number, step);
    timeline.show(steps.values());
    showTalk();
    const changed = news.steps.find((step) => step.number === detail.chosen()?.number);
    if (changed) await detail.show(changed);
  }
  return { element: make("div", "stack run", top, cards, views), refresh };
}
