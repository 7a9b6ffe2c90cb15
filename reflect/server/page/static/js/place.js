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
