// What waits for the person: a queue on one side, and the chosen item on the other.
import { changed, refresh, replace } from "../address.js";
import { get } from "../api.js";
import { h, put } from "../dom.js";
import { count, day, dotted } from "../format.js";
import { button, empty, heading, later, meta, panel } from "../parts/basics.js";
import { item } from "./review-item.js";

const kindOf = (each) => (each.item === "proposal" ? `proposed ${each.type ?? each.kind}` : each.item);

// Where in the queue the person was, for when that item has been decided elsewhere.
let lastPlace = 0;

export async function review({ query }) {
  const opened = location.hash;
  const { items, total } = await get("page/queue");
  if (!items.length) {
    const advice =
      "Turns that may hold a lesson, and proposed patterns, skills and guards, show here after `reflect` has run.";
    return h(".stack", heading("Review"), panel("Waiting", empty("Nothing waits for you", advice)));
  }
  const side = h("div");
  let chosen;

  function choose(place) {
    if (!items[place] || place === chosen) return;
    chosen = lastPlace = place;
    links.forEach((link, other) => (link.ariaCurrent = other === place ? "true" : null));
    links[place].scrollIntoView({ block: "nearest" });
    if (side.isConnected || location.hash === opened) replace(changed({ item: items[place].key }));
    const decided = () => {
      if (side.isConnected) {
        replace(changed({ item: (items[place + 1] ?? items[place - 1])?.key }));
        put(side, h("p.empty", "Loading…"));
      }
      refresh();
    };
    put(
      side,
      later(get("page/item", { key: items[place].key }), (details) => item(items[place], details, decided)),
    );
  }

  const links = items.map((each, place) => {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      choose(place);
    };
    const about = dotted(kindOf(each), day(each.at ?? each.occurred_at));
    return h("a", { href: changed({ item: each.key }), onclick }, h(".clamp", each.title ?? each.text), meta(about));
  });
  const named = query.item ? items.findIndex((each) => each.key === query.item) : 0;
  choose(named >= 0 ? named : Math.min(lastPlace, items.length - 1));
  const extent = total > items.length ? `the first ${items.length} of ${total}` : count(total, "item");
  return h(
    ".stack",
    heading(
      "Review",
      button("Previous", "k", () => choose(chosen - 1)),
      button("Next", "j", () => choose(chosen + 1)),
    ),
    h(
      ".columns.queue",
      panel(
        "Waiting",
        h(
          "ol.list.choices",
          links.map((link) => h("li", link)),
        ),
        extent,
      ),
      side,
    ),
  );
}
