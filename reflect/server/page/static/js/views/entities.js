// The people, systems and things that notes name, and how they are linked.
import { go, to } from "../address.js";
import { get } from "../api.js";
import { h, svg } from "../dom.js";
import { count, dotted, number, shorten } from "../format.js";
import { empty, heading, list, meta, panel } from "../parts/basics.js";
import { place } from "../parts/forces.js";
import { noteRow } from "../parts/notes.js";

const [MARGIN, TOGETHER] = [70, "mentioned_with"];

const addressOf = (node) => (node.note ? to("note", node.note) : to("entities", node.name));
const words = (relation) => relation.replaceAll("_", " ");

function picture({ nodes, edges, entity }) {
  const numbers = new Map(nodes.map((node, position) => [node.name, position]));
  const links = edges.map((edge) => [numbers.get(edge.source), numbers.get(edge.target)]);
  const width = innerWidth < 600 ? 440 : 860;
  const height = Math.min(560_000 / width, 200 + 28 * nodes.length);
  const points = place(nodes.length, links, width - 2 * MARGIN, height - MARGIN);
  const heaviest = Math.max(1, ...nodes.map((node) => node.weight));
  const radius = (position) => 5 + 8 * Math.sqrt(nodes[position].weight / heaviest);
  const line = (edge, position) => {
    const [[from, until], typed] = [links[position].map((end) => points[end]), edge.relation !== TOGETHER];
    const reach = 1 - (radius(links[position][1]) + 2) / (Math.hypot(until.x - from.x, until.y - from.y) || 1);
    const end = { x2: from.x + (until.x - from.x) * reach, y2: from.y + (until.y - from.y) * reach };
    return svg(
      "g",
      svg("title", `${edge.source} ${words(edge.relation)} ${edge.target} (${count(edge.notes, "note")})`),
      svg("line", { x1: from.x, y1: from.y, ...end, class: !typed && "loose", "marker-end": typed && "url(#arrow)" }),
      typed && svg("text.relation", { x: (from.x + until.x) / 2, y: (from.y + until.y) / 2 + 4 }, words(edge.relation)),
    );
  };
  const dot = (node, position) =>
    svg(
      "a",
      { href: addressOf(node), "aria-label": node.name, "aria-current": node.name === entity?.name && "true" },
      svg("title", node.name),
      svg("circle", { cx: points[position].x, cy: points[position].y, r: radius(position) }),
      svg("text", { x: points[position].x, y: points[position].y + radius(position) + 14 }, shorten(node.name.split("/").at(-1), 20)),
    );
  const arrow = { id: "arrow", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" };
  return svg(
    "svg.graph",
    { viewBox: `${-MARGIN} ${-MARGIN / 2 + 5} ${width} ${height + 10}`, role: "group", "aria-label": "Entity graph" },
    svg("marker", arrow, svg("path", { d: "M0 1 7 4 0 7z" })),
    edges.map(line),
    nodes.map(dot),
  );
}

function chosen({ id, name, aliases, notes, total }) {
  const file = id && h("a", { href: to("note", id) }, "Its file");
  const rows = [aliases.length > 0 && meta(`Also called ${aliases.join(", ")}`), ...notes.map((note) => noteRow(note))];
  const more = total > notes.length && h("a", { href: to("notes", "", { q: name }) }, `Search all ${number(total)}`);
  return panel(`Notes about ${name}`, total ? list([...rows, more].filter(Boolean)) : empty("No note names it"), file);
}

function unknown({ name, similar }) {
  const links = similar.map((other) => h("a", { href: to("entities", other) }, other));
  return h("p.notice.warn", `No note or session names “${name}”. `, links.length > 0 && ["Similar: ", dotted(...links)]);
}

function bestLinked(nodes) {
  const row = (node) =>
    h(".row.spread", h("a.title", { href: addressOf(node) }, node.name), meta(count(node.weight, "link")));
  return panel("Best linked", list(nodes.slice(0, 15).map(row)));
}

export async function entities({ id }) {
  const found = await get("page/graph", { around: id });
  const box = h("input", {
    type: "search",
    list: "names",
    placeholder: "Find an entity",
    "aria-label": "Find an entity",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(to("entities", box.value.trim()));
  };
  const names = h(
    "datalist",
    { id: "names" },
    found.names.map((name) => h("option", name)),
  );
  const everything = id && h("a", { href: to("entities") }, "All entities");
  const head = heading(
    found.entity?.name ?? "Entities",
    everything,
    h("form", { role: "search", onsubmit }, box, names),
  );
  const notice = found.unknown && unknown(found.unknown);
  if (!found.nodes.length) {
    const advice =
      "They come from the files, components and issues that recur in sessions, and from `entities` and `[[wikilinks]]`.";
    return h(".stack", head, notice, panel("Graph", empty("No linked entities yet", advice)));
  }
  const extent = `${number(found.nodes.length)} of ${number(found.total)} · dashed: named in the same note`;
  const side = found.entity ? chosen(found.entity) : bestLinked(found.nodes);
  return h(".stack", head, notice, h(".columns", panel("Graph", picture(found), extent), side));
}
