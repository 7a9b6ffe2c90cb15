// The keyboard: keys for every page, and those of the present view.
import { go, to } from "./address.js";
import { facts } from "./parts/basics.js";
import { dialog } from "./parts/dialog.js";

const HELP = {
  "g, then o r s n t e h": "Overview, review, sessions, notes, timeline, entities, history",
  "/": "Search",
  "j, k": "Next and previous item",
  "a, e, m, r": "Review: accept, edit, merge, reject",
  "x, then A or R": "Review: pick cards, and accept or reject them all",
  "c, w, b": "Review: the guard will count, warn or block",
  "c, e, f": "A note: correct, edit, forget",
  u: "Undo the last change",
  "Ctrl+Enter, Esc": "A dialog: save, close",
};

export const showKeys = () => dialog({ title: "Keys", content: facts(HELP) });

function step(by) {
  const links = [...document.querySelectorAll("main a.title")];
  const place = links.indexOf(document.activeElement);
  links[Math.max(0, Math.min(links.length - 1, place + by))]?.focus();
}

function startSearch() {
  const box = document.querySelector("main input[type=search]");
  if (box) box.focus();
  else go(to("notes", "", { find: 1 }));
}

/** A button with `data-key` is pressed by that key. `pages` maps the key after `g` to a page. */
export function listenToKeys(pages, others) {
  const general = { "/": startSearch, "?": showKeys, j: () => step(1), k: () => step(-1), ...others };
  let previous = "";
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (typing && event.key === "Escape" && !event.target.closest("dialog")) document.querySelector("main").focus();
    if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    const going = previous === "g";
    previous = going ? "" : event.key;
    // A key that is held down may move through a list, but must not decide every item in it.
    if (event.repeat && !"jk".includes(event.key)) return;
    const button = [...document.querySelectorAll("main [data-key]")].find((each) => each.dataset.key === event.key);
    if (going && event.key in pages) go(to(pages[event.key]));
    else if (going) return;
    else if (button) button.click();
    else if (event.key in general) general[event.key]();
    else return;
    event.preventDefault();
  });
}
