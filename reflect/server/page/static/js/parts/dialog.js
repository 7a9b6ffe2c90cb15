// Modal dialogs, and the line that says what has just been done.
import { Failure } from "../api.js";
import { h, put } from "../dom.js";
import { button, problem } from "./basics.js";

/** `submit` may throw a `Failure` or return false: the dialog then stays open, with all that was typed. */
export function dialog({ title, content, action, submit }) {
  const trouble = h("div", { hidden: true });
  const confirm = action && h("button.primary", action);
  let typed = false;
  const mayClose = () => !typed || window.confirm("Discard what you have typed?");
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!confirm || confirm.ariaDisabled) return;
    [confirm.ariaDisabled, trouble.hidden] = ["true", true];
    try {
      if ((await submit()) !== false) element.close();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      put(trouble, problem(error));
      trouble.hidden = false;
      trouble.scrollIntoView({ block: "center" });
    } finally {
      confirm.ariaDisabled = null;
    }
  };
  const close = button(action ? "Cancel" : "Close", null, () => mayClose() && element.close());
  const form = h("form.stack", { onsubmit }, h("h2", title), content, trouble, h("footer.row", close, confirm));
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  element.addEventListener("input", (event) => (typed ||= event.target.matches("textarea")));
  element.addEventListener("cancel", (event) => mayClose() || event.preventDefault());
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || event.target.matches("select"))) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  document.body.append(element);
  element.showModal();
  (form.querySelector("textarea, input, select") ?? confirm ?? close).focus();
}

let fading;

export function toast(...content) {
  const place = document.querySelector("#toast");
  put(
    place,
    h(
      ".row",
      content,
      button("Dismiss", null, () => put(place), { class: "quiet" }),
    ),
  );
  clearTimeout(fading);
  fading = setTimeout(() => put(place), 10_000);
}

/** For what a key or a button starts: it runs once at a time, and its failure is shown. */
export function attempt(work) {
  let running = false;
  return async (...given) => {
    if (running) return;
    running = true;
    try {
      await work(...given);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      toast(problem(error));
    } finally {
      running = false;
    }
  };
}
