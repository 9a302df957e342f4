import { act, messageOf } from "./api.js";
import { button, make } from "./dom.js";

/**
 * A form that shows a refusal in place, and cannot be sent twice.
 * @param {() => Action} action
 * @param {import("./dom.js").Child[]} fields
 * @param {HTMLElement[]} buttons
 * @param {() => void} done
 */
export function actionForm(action, fields, buttons, done = () => {}) {
  const refusal = make("p", { className: "notice bad", role: "alert", hidden: true });
  const form = make("form", {}, ...fields, refusal, make("div", "buttons", ...buttons));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      await act(action());
      done();
    } catch (error) {
      Object.assign(refusal, { textContent: messageOf(error), hidden: false });
    } finally {
      form.ariaBusy = "false";
    }
  };
  return form;
}

/** @param {string} label */
export function submitButton(label, className = "primary") {
  /** The second half of a double click may land on the next card. @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.detail > 1) event.preventDefault();
  };
  return make("button", { type: "submit", className, onclick }, label);
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} fields
 * @param {HTMLElement} confirm
 * @param {() => Action} action
 */
export function ask(title, fields, confirm, action) {
  const dialog = make("dialog", { ariaLabel: title, onclose: () => dialog.remove() });
  const close = () => dialog.close();
  dialog.append(make("h2", {}, title), actionForm(action, fields, [button("Back", close), confirm], close));
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {string} value */
export function jsonInput(value, placeholder = "") {
  const rows = Math.min(Math.max(value.split("\n").length, 2), 14);
  return make("textarea", { value, placeholder, rows, spellcheck: false });
}
