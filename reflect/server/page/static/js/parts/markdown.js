// Draws the tree that the server makes of Markdown. Only these elements can come of it.
import { h } from "../dom.js";

const PLAIN = "p em strong s code pre blockquote ul ol li hr br table thead tbody tr th td".split(" ");
const HEADINGS = { h1: "h3", h2: "h3", h3: "h4", h4: "h5", h5: "h6", h6: "h6" };

function draw(node) {
  if (typeof node === "string") return node;
  const children = node.children.map(draw);
  if (node.tag === "a" && /^(https?:\/\/|mailto:)/i.test(node.href)) {
    return h("a", { href: node.href, title: node.href, target: "_blank", rel: "noopener noreferrer" }, children);
  }
  return h(PLAIN.includes(node.tag) ? node.tag : (HEADINGS[node.tag] ?? "span"), { start: node.start }, children);
}

export const markdown = (nodes) => h(".prose", nodes.map(draw));
