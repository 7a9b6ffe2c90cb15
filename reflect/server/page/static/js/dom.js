// Builds elements. A string only ever becomes a text node: the page has no way to parse HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

function split(selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const given = rest[0]?.constructor === Object ? rest.shift() : {};
  return [tag || "div", { ...given, class: [...classes, given.class].filter(Boolean).join(" ") || null }];
}

/** `h("a.title", {href}, "text", child, [more])`. Children that are null, false or empty are left out. */
export function h(selector, ...rest) {
  const [tag, attributes] = split(selector, rest);
  return fill(document.createElement(tag), attributes, rest);
}

export function svg(selector, ...rest) {
  const [tag, attributes] = split(selector, rest);
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, rest);
}

export function put(element, ...children) {
  element.replaceChildren(...present(children));
}
