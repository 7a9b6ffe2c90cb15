// One sitting: a few cards in an order that stays as it is. Decisions are written in the background, one by one.
import { Failure, inTurn, post, send, writing } from "../api.js";
import { shorten } from "../format.js";
import { problem } from "../parts/basics.js";
import { done } from "../parts/changing.js";
import { toast } from "../parts/dialog.js";

const PAUSE_MS = 60 * 60 * 1000;
const read = (route, body) => send(`api/page/${route}`, body);

/**
 * Each entry has its `id` and `card`, and may have the card's `replay`, what the person has typed or chosen for it as
 * `draft`, the word for what was `decided`, that decision's `commit`, and the `failure` of a verdict.
 */
export const sitting = { entries: [], rest: 0, onchange: () => {} };
export const isOpen = (entry) => entry.card && !entry.decided;

const entryFor = (id, card) => ({ id, card, draft: {} });
const ids = () => sitting.entries.map((entry) => entry.id);
const keep = () => sessionStorage.setItem("sitting", JSON.stringify({ ids: ids(), at: Date.now() }));
let decisions = 0;

/** Takes up the first cards, in the place of those that have been gone through. */
export async function begin(without = []) {
  await writing();
  const { cards, rest } = await read("queue", { without });
  Object.assign(sitting, { entries: cards.map((card) => entryFor(card.id, card)), rest });
  keep();
  fetchReplays(sitting.entries);
}

/** Goes on with this tab's sitting, also after a reload, unless that is over or was left long ago. */
export async function resume(wanted) {
  const kept = JSON.parse(sessionStorage.getItem("sitting"));
  if (!kept || Date.now() - kept.at > PAUSE_MS) sitting.entries = [];
  else if (!sitting.entries.length) sitting.entries = kept.ids.map((id) => entryFor(id));
  await writing();
  await update();
  if (sitting.entries.some(isOpen)) sitting.rest = (await read("queue", { limit: 0, without: ids() })).rest;
  else await begin();
  if (!wanted || ids().includes(wanted)) return;
  sitting.entries.push(entryFor(wanted));
  await update();
}

/** Follows what was decided, undone or edited elsewhere. No card changes its place. */
export async function update() {
  const [before, entries] = [decisions, sitting.entries.filter((entry) => !entry.saving)];
  if (!entries.length) return;
  const waiting = await read("cards", { ids: entries.map((entry) => entry.id) });
  if (decisions !== before) return; // That decision's write is followed by another update.
  const changed = [];
  for (const entry of entries) {
    const card = waiting.find((each) => each.id === entry.id);
    if (card && card.version !== entry.card?.version) changed.push(entry);
    if (card) Object.assign(entry, { card, decided: null, commit: null });
    else entry.decided ??= "Already decided";
  }
  fetchReplays(changed);
}

async function fetchReplays(entries) {
  if (!entries.length) return;
  try {
    const replays = await read("replays", { ids: entries.map((entry) => entry.id) });
    for (const entry of entries) entry.replay = replays[entry.id] ?? null;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    for (const entry of entries) entry.replay = null;
    toast(problem(error));
  }
  sitting.onchange();
}

/** Accepting keeps the guard and the project that the card shows. */
export function verdictOn({ id, card, replay, draft }, lasting, more = {}) {
  const verdict = { id, lasting, seen: card.version, ...more };
  if (!lasting || more.same_as) return verdict;
  const shown = card.actions.includes("guard") && (card.guard ? draft.action && card.guard : replay?.guard);
  const guard = shown ? { ...shown, action: draft.action ?? shown.action } : null;
  return { ...verdict, guard, project: draft.project };
}

/** The cards count as decided at once. If the write is refused they are open again, with all that was typed. */
export function decide(word, verdicts) {
  const entries = verdicts.map(({ id }) => sitting.entries.find((entry) => entry.id === id));
  const text = verdicts[0].lesson ?? entries[0].card.text;
  const what = entries.length > 1 ? `${entries.length} cards` : shorten(text, 60);
  const mark = (state) => entries.forEach((entry) => Object.assign(entry, state));
  decisions++;
  mark({ decided: word, saving: true, failure: null, picked: false });
  keep();
  sitting.onchange();
  inTurn(async () => {
    try {
      const applied = await post("review", { verdicts });
      mark({ saving: false, commit: applied.commit });
      done(`${word}: ${what}`, applied);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      mark({ saving: false, decided: null, failure: error });
      toast(problem({ message: `“${what}”: ${error.message}`, remedy: error.remedy }));
    }
    if (!sitting.entries.some((entry) => entry.saving)) await update().catch(() => {});
    sitting.onchange();
  });
}
