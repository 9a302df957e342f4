import { call } from "./api.js";
import { interruptedCard, itemCards } from "./cards.js";
import { emptyState, make, reconcile } from "./dom.js";

const SETTLING_MS = 700;

/** @returns {Page} */
export function inboxPage() {
  const cards = make("div", "cards");
  const note = "Only the newest 100 runs of each status are here. The others follow as you answer these.";
  const more = make("p", { className: "muted", hidden: true }, note);
  const element = make("div", "narrow", make("h1", {}, "Inbox"), cards, more);
  /** @type {string[]} */
  let shownKeys = [];

  /** @param {WaitingRun} run @returns {[string, () => HTMLElement][]} */
  const cardsOf = (run) => (run.pending.length ? itemCards(run) : [[run.id, () => interruptedCard(run)]]);

  async function refresh() {
    const inbox = await call("inbox");
    const wanted = inbox.runs.flatMap(cardsOf);
    // A new card goes last, and cards that have moved are deaf for a moment: no click lands on another one.
    /** @param {string} key */
    const rank = (key) => (shownKeys.includes(key) ? shownKeys.indexOf(key) : shownKeys.length);
    wanted.sort(([first], [second]) => rank(first) - rank(second));
    if (shownKeys.some((key, index) => wanted[index]?.[0] !== key)) {
      cards.classList.add("settling");
      setTimeout(() => cards.classList.remove("settling"), SETTLING_MS);
    }
    shownKeys = wanted.map(([key]) => key);
    const nothing = () =>
      emptyState("Nothing needs you", "Approvals, unknown outcomes and signals appear here.");
    reconcile(cards, wanted.length ? wanted : [["nothing", nothing]]);
    more.hidden = !inbox.is_cut_short;
  }
  return { element, refresh };
}
