// What waits for the person: the cards of a sitting on one side, and the chosen one on the other.
import { caller } from "../access.js";
import { changed, replace } from "../address.js";
import { get } from "../api.js";
import { h, put } from "../dom.js";
import { count, dotted } from "../format.js";
import { badge, button, empty, heading, meta, panel, withCode } from "../parts/basics.js";
import { takeBack } from "../parts/changing.js";
import { attempt, toast } from "../parts/dialog.js";
import { keepingPlace } from "../place.js";
import { cardOf } from "../review/card.js";
import { begin, decide, isOpen, resume, sitting, update, verdictOn } from "../review/sitting.js";

// The view keeps one element and draws into it itself, so that a decision waits for no request.
const root = h(".stack");
let [chosen, projects] = [null, []];

const listed = () => sitting.entries.filter((entry) => entry.card);

/** The next open card after this one, going round. */
function after(entry) {
  const place = sitting.entries.indexOf(entry) + 1;
  return [...sitting.entries.slice(place), ...sitting.entries.slice(0, place)].find(isOpen) ?? null;
}

function choose(entry) {
  chosen = entry;
  draw();
  root.querySelector(".choices [aria-current]")?.closest("ol").scrollTo({ top: offsetOfChosen() });
  if (root.querySelector(".card")?.getBoundingClientRect().top < 0) scrollTo(0, 0);
}

function offsetOfChosen() {
  const row = root.querySelector(".choices [aria-current]").closest("li");
  return row.offsetTop - row.parentElement.clientHeight / 2;
}

function step(by) {
  const open = sitting.entries.filter(isOpen);
  const next = open[open.indexOf(chosen) + by];
  if (next) choose(next);
}

function pick(entries, picked) {
  for (const entry of entries) entry.picked = picked;
  draw();
}

function decidePicked(lasting) {
  const picked = sitting.entries.filter((entry) => isOpen(entry) && entry.picked);
  const plain = picked.filter((entry) => !lasting || !entry.card.needs_a_look);
  const verdicts = plain.map((entry) => verdictOn(entry, lasting));
  if (plain.length) decide(lasting ? "Accepted" : "Rejected", verdicts);
  else toast("Each of these does more than its line says. Accept it on its own card.");
}

function row(entry) {
  const { card, decided, commit } = entry;
  const words = h(".clamp", withCode((decided && entry.draft.lesson) || card.text));
  if (decided) {
    const undo = commit && button("Undo", null, () => takeBack(commit), { class: "quiet" });
    return h("li.decided", { "aria-busy": entry.saving && "true" }, h("div", words, h(".row", badge(decided), undo)));
  }
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    choose(entry);
  };
  const onchange = ({ target }) => pick([entry], target.checked);
  const box = { type: "checkbox", name: entry.id, checked: entry.picked, "aria-label": `Pick: ${card.text}`, onchange };
  const link = { href: changed({ item: entry.id }), "aria-current": entry === chosen && "true", onclick };
  const about = meta(dotted(card.label, card.how_often, entry.failure && badge("not saved", "bad")));
  return h("li", caller.writes && h("input", box), h("a", link, words, about));
}

function many(open) {
  const picked = open.filter((entry) => entry.picked).length;
  const onchange = ({ target }) => pick(open, target.checked);
  const all = h("label.check", h("input", { type: "checkbox", name: "all", checked: picked === open.length, onchange }), "All");
  const buttons = picked > 0 && [
    button(`Accept ${picked}`, "A", () => decidePicked(true)),
    button(`Reject ${picked}`, "R", () => decidePicked(false)),
  ];
  return h(".row.many", all, buttons, button("Pick", "x", () => chosen && pick([chosen], !chosen.picked), { class: "quiet" }));
}

const next = attempt(async () => {
  await begin();
  choose(after(null));
});

function ending() {
  if (!sitting.rest) {
    const advice = listed().length ? "" : "Lessons, skills and guards show here after `reflect` has read your sessions.";
    return h("section.panel", empty("Nothing waits for you", advice));
  }
  const advice = `${count(sitting.rest, "more card")} can wait.`;
  return h("section.panel", empty("That was what matters most", advice), h(".pad.centred", button("Go on", "n", next)));
}

function draw() {
  // A card stays on show under its dialog, and with a refusal that the person has yet to read.
  const stays = document.querySelector("dialog[open]") || chosen?.failure;
  if (!sitting.entries.includes(chosen) || !(isOpen(chosen) || stays)) chosen = after(chosen);
  if (root.isConnected && !document.querySelector("dialog[open]")) replace(changed({ item: chosen?.id }));
  const open = sitting.entries.filter(isOpen);
  const extent = dotted(`${open.length} left`, sitting.rest > 0 && `${sitting.rest} more can wait`);
  const list = [caller.writes && open.length > 0 && many(open), h("ol.list.choices", listed().map(row))];
  const card = chosen?.card ? cardOf(chosen, projects) : ending();
  const moves = open.length > 0 && [button("Previous", "k", () => step(-1)), button("Next", "j", () => step(1))];
  const content = listed().length ? h(".columns.queue", card, panel("Waiting", list, extent)) : card;
  keepingPlace(root, () => put(root, heading("Review", moves), content));
}

sitting.onchange = () => {
  const before = chosen;
  draw();
  if (chosen !== before) choose(chosen);
};

export async function review({ query }) {
  if (root.isConnected && listed().length) await update();
  else [projects] = await Promise.all([get("page/projects"), resume(query.item)]);
  const named = sitting.entries.find((entry) => entry.id === query.item && isOpen(entry));
  if (named && (!root.isConnected || location.hash === changed({ item: named.id }))) chosen = named;
  draw();
  return root;
}
