// A list of commits. Each fetches its diff when it is unfolded.
import { changed, current, replace } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, dotted, moment } from "../format.js";
import { badge, later, list, meta } from "./basics.js";
import { diff } from "./diff.js";

const ORIGINS = { background: "background", "hand-edit": "by hand", undo: "undo" };

/** So that a reload, or a link, shows the same commits. It runs before the click has folded or unfolded this one. */
function keepInAddress(clicked) {
  const unfolded = [...document.querySelectorAll("details.commit")].filter((each) => each.open !== (each === clicked));
  replace(changed({ commit: unfolded.map((each) => each.dataset.name).join(",") || "none" }));
}

function commit(each, id, open) {
  const origin = each.change ? ORIGINS[each.origin] : "by hand";
  const about = dotted(moment(each.at), each.author, h("span.mono", each.id.slice(0, 7)), count(each.paths, "file"));
  const summary = h("summary", h("span.title", each.subject), " ", origin && badge(origin), meta(about));
  const element = h("details.commit", { open, "data-name": each.id }, summary);
  const load = () => {
    if (!element.open || element.children.length > 1) return;
    const reasons = !id && each.body && h("pre.source", each.body);
    element.append(h(".stack.tight", reasons, later(get("page/diff", { commit: each.id, id }), diff)));
  };
  element.addEventListener("toggle", load);
  summary.addEventListener("click", () => keepInAddress(element));
  load();
  return element;
}

/** With an `id`, the diffs are of that note alone. The first `unfolded` are open, unless the address names others. */
export function commits({ commits: found, uncommitted }, id, unfolded) {
  const named = current().query.commit?.split(",");
  const open = (each, place) => (named ? named.includes(each.id) : place < unfolded);
  const byHand = uncommitted.diff && h(".stack.tight", h(".row", badge("not committed", "warn")), diff(uncommitted));
  return list([byHand, ...found.map((each, place) => commit(each, id, open(each, place)))].filter(Boolean));
}
