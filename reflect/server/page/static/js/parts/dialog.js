// Modal dialogs, and the line that says what has just been done.
import { Failure } from "../api.js";
import { h, put } from "../dom.js";
import { button, problem } from "./basics.js";

/**
 * `submit` may throw a `Failure` or return false: the dialog then stays open, with all that was typed. A function that
 * it returns is called once the dialog has closed. A dialog is an entry in the browser's history, so Back closes it.
 */
export function dialog({ title, content, action, submit }) {
  const trouble = h("div", { hidden: true });
  const confirm = action && h("button.primary", action);
  const [address, listening] = [location.hash, new AbortController()];
  let [closing, afterwards] = [false, null];
  // After a refusal the keyboard saves nothing until something is typed, so that a key cannot pass a notice unread.
  let refused = false;

  const hasTyped = () => [...opening].some(([box, text]) => box.value !== text);
  const mayClose = () => !hasTyped() || window.confirm("Discard what you have typed?");
  const close = (then) => {
    if (closing) return;
    [closing, afterwards] = [true, then];
    history.back();
  };
  const cancel = () => mayClose() && close();

  async function onsubmit(event) {
    event.preventDefault();
    if (!confirm || confirm.ariaDisabled || closing) return;
    [confirm.ariaDisabled, trouble.hidden] = ["true", true];
    try {
      const outcome = await submit();
      refused = outcome === false;
      if (!refused) element.isConnected ? close(outcome) : outcome?.();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      put(trouble, problem(error));
      trouble.hidden = false;
      trouble.scrollIntoView({ block: "center" });
    } finally {
      confirm.ariaDisabled = null;
    }
  }

  function onkeydown(event) {
    if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
    const saves = event.ctrlKey || event.metaKey || event.target.matches("select, input, .sentence");
    if (event.key === "Enter" && !saves && !event.repeat) return;
    if (event.key === "Enter" && !saves && event.target.matches("textarea")) return;
    event.preventDefault();
    if (event.repeat) return;
    if (event.key === "Escape") cancel();
    else if (!refused) form.requestSubmit();
  }

  function onpopstate() {
    if (!closing && !mayClose()) return history.pushState(history.state, "", address || "#/");
    listening.abort();
    element.close();
    element.remove();
    afterwards?.();
  }

  const footer = h("footer.row", button(action ? "Cancel" : "Close", null, cancel), confirm);
  const form = h("form.stack", { onsubmit, oninput: () => (refused = false) }, h("h2", title), content, trouble, footer);
  const oncancel = (event) => (event.preventDefault(), cancel());
  const element = h("dialog", { "aria-label": title, oncancel }, form);
  const opening = new Map([...form.querySelectorAll("textarea")].map((box) => [box, box.dataset.saved ?? box.value]));
  const { signal } = listening;
  addEventListener("keydown", onkeydown, { signal });
  addEventListener("popstate", onpopstate, { signal });
  addEventListener("beforeunload", (event) => hasTyped() && !closing && event.preventDefault(), { signal });
  history.pushState(history.state, "");
  document.body.append(element);
  element.showModal();
  (form.querySelector("textarea, input, select, [autofocus]") ?? footer.lastChild).focus();
  return { close };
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

/** What is in a box, or a refusal if that has no words. */
export function wordsIn(box) {
  if (/[\p{L}\p{N}]/u.test(box.value)) return box.value.trim();
  throw new Failure(0, { error: "There are no words in it", remedy: "Nothing was saved." });
}
