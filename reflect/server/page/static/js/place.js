// Keeps the person's place while a view is drawn again: focus, typing, what is unfolded, and scrolling.

const all = (root, selector) => [...root.querySelectorAll(selector)];
const nameOf = (element) => `${element.tagName} ${element.name || element.getAttribute("href") || element.textContent}`;

export function keepingPlace(root, redraw) {
  const focused = root.contains(document.activeElement) && document.activeElement;
  const open = new Map(all(root, "details[data-name]").map((each) => [each.dataset.name, each.open]));
  const scrolled = all(root, ".choices").map((each) => each.scrollTop);
  const [form, top] = [root.querySelector("form[role=search]"), scrollY];
  redraw();
  if (form) root.querySelector("form[role=search]")?.replaceWith(form);
  for (const each of all(root, "details[data-name]")) each.open = open.get(each.dataset.name) ?? each.open;
  all(root, ".choices").forEach((each, place) => (each.scrollTop = scrolled[place] ?? 0));
  if (focused && focused !== root) {
    const twin = all(root, "a, button, input, select, summary").find((each) => nameOf(each) === nameOf(focused));
    (twin ?? root).focus({ preventScroll: true });
  }
  scrollTo(0, top);
}

// A view is drawn after the browser would restore its scrolling, so the page does that itself.
history.scrollRestoration = "manual";
let entry = null;

/** Notes how far down the view is that the person is leaving. */
export function leavePlace() {
  if (entry) sessionStorage.setItem(`top ${entry}`, scrollY);
  entry = null;
}

/** How far down they were when they left this entry of the browser's history. A new entry starts at the top. */
export function earlierTop() {
  if (!history.state?.entry) history.replaceState({ entry: `${Date.now()} ${Math.random()}` }, "");
  return Number(sessionStorage.getItem(`top ${history.state.entry}`));
}

/** From now on, the scrolling belongs to the present entry. */
export function takePlace(top) {
  scrollTo(0, top);
  entry = history.state.entry;
}

addEventListener("pagehide", leavePlace);
