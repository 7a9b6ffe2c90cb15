// The search box and its filters. Their values live in the address.
import { go, to } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { field } from "./basics.js";

const KINDS = ["memory", "correction", "pattern", "skill", "episode", "knowledge", "task", "discovery"];
const TYPES = ["fact", "preference", "event", "entity", "relation", "procedure", "observation"];

/** The browser's, since the server may be elsewhere. A browser that does not know its own says `Etc/Unknown`. */
function timezone() {
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return name && name !== "Etc/Unknown" ? name : null;
}

/** The address's values as the API takes them. */
export function filtersOf({ kind, type, tag, project, since, until, as_of, inactive }) {
  const several = (value) => (value ? [value] : []);
  const given = Object.entries({ project, since, until, as_of }).filter(([, value]) => value);
  const tags = (tag ?? "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  return {
    kinds: several(kind),
    types: several(type),
    tags,
    inactive: Boolean(inactive),
    timezone: timezone(),
    ...Object.fromEntries(given),
  };
}

export const isFiltered = (query) => Object.keys(query).some((name) => !["clock", "find"].includes(name));

export async function filterForm({ page, query }, placeholder) {
  const projects = await get("page/projects");
  const onsubmit = (event) => {
    event.preventDefault();
    go(to(page, "", { clock: query.clock, ...Object.fromEntries(new FormData(form)) }));
  };
  const input = (name, type, more = {}) => h("input", { name, type, value: query[name], ...more });
  const select = (name, values) => {
    const offered = [...new Set([...values, query[name]])].filter(Boolean);
    const options = offered.map((value) => h("option", { selected: value === query[name] }, value));
    return h("select", { name }, h("option", { value: "" }, "any"), options);
  };
  const box = input("q", "search", { placeholder, "aria-label": placeholder, autofocus: "find" in query });
  const form = h(
    "form.stack.tight",
    { role: "search", onsubmit },
    h(".query", box, h("button.primary", "Search")),
    h(
      ".filters",
      field("Kind", select("kind", KINDS)),
      field("Type", select("type", TYPES)),
      field("Project", select("project", projects)),
      field("Tags", input("tag", "text")),
      field("Happened from", input("since", "date")),
      field("Happened until", input("until", "date")),
      field("Believed as of", input("as_of", "date")),
      h("label.check", input("inactive", "checkbox", { value: "1", checked: "inactive" in query }), "Also out of use"),
    ),
  );
  return form;
}
