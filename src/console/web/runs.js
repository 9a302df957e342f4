import { call } from "./api.js";
import { emptyState, make, reconcile } from "./dom.js";
import * as words from "./words.js";

/** @param {URLSearchParams} query @param {Record<string, string>} changes */
function linkTo(query, changes) {
  const pairs = Object.entries({ ...Object.fromEntries(query), older_than: "", ...changes });
  return `#/runs?${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

/** @param {RunRow} run @param {URLSearchParams} query */
function row(run, query) {
  const link = words.runLink(run.id);
  link.classList.add("stop");
  const program = {
    href: linkTo(query, { search: run.program }),
    title: run.program,
    className: "quiet",
    tabIndex: -1,
  };
  return make(
    "tr",
    {},
    make("td", {}, words.statusPill(run.status)),
    make("td", "id", link),
    make("td", {}, make("a", program, words.fileName(run.program))),
    make("td", "muted", words.moment(run.created_us)),
    make(
      "td",
      "number",
      words.isFinished(run.status) ? words.duration(run.updated_us - run.created_us) : "–",
    ),
    make("td", "number", run.tokens ? words.count(run.tokens) : "–"),
    make("td", "number", words.cost(run.cost)),
  );
}

/** @param {URLSearchParams} query */
function filters(query) {
  const search = make("input", {
    id: "search",
    type: "search",
    value: query.get("search") ?? "",
    placeholder: "The start of an id, or a program's whole path",
    ariaLabel: "Find runs",
  });
  const status = make("select", { ariaLabel: "Status" }, make("option", { value: "" }, "Any status"));
  status.append(...Object.entries(words.statusNames).map(([value, name]) => make("option", { value }, name)));
  status.value = query.get("status") ?? "";
  return { search, status };
}

/**
 * @param {URLSearchParams} query
 * @returns {Page}
 */
export function runsPage(query) {
  const { search, status } = filters(query);
  // The page stays, with its focus, while only the filter changes.
  search.oninput = status.onchange = () => {
    history.replaceState(null, "", linkTo(query, { search: search.value.trim(), status: status.value }));
    query = new URLSearchParams(location.hash.split("?")[1]);
    dispatchEvent(new Event("acted"));
  };
  const headings = ["Status", "Run", "Program", "Started", "Took", "Tokens", "Cost"].map((name, column) =>
    make("th", column > 3 ? "number" : "", name),
  );
  const rows = make("tbody");
  const nothing = emptyState("No runs here", "Start one with `nexa run`, or loosen the filter.");
  const older = make("a", { className: "button", hidden: true }, "Older runs");
  nothing.hidden = true;
  const element = make(
    "div",
    {},
    make("h1", {}, "Runs"),
    make("div", "toolbar", search, status),
    make("div", "panel", make("table", {}, make("thead", {}, make("tr", {}, ...headings)), rows), nothing),
    make("div", "buttons", older),
  );

  async function refresh() {
    const { runs, has_more } = await call("runs", Object.fromEntries(query));
    reconcile(
      rows,
      runs.map((run) => [JSON.stringify(run), () => row(run, query)]),
    );
    nothing.hidden = runs.length > 0;
    Object.assign(older, { hidden: !has_more, href: linkTo(query, { older_than: runs.at(-1)?.id ?? "" }) });
  }
  return { element, refresh };
}
