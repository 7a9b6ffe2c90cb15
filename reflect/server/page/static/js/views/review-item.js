// One item of the review: what was said or is proposed, its guard's replay, its diff, and the verdicts.
import { caller } from "../access.js";
import { post } from "../api.js";
import { h, put } from "../dom.js";
import { day, dotted, shorten } from "../format.js";
import { button, field, later, meta, panel } from "../parts/basics.js";
import { quoted } from "../parts/chain.js";
import { done, preview } from "../parts/changing.js";
import { attempt, dialog } from "../parts/dialog.js";
import { diff } from "../parts/diff.js";
import { markdown } from "../parts/markdown.js";
import { badges, guardText, noteLink, sessionLink } from "../parts/notes.js";
import { replay } from "../parts/replay.js";

const LADDER = [
  ["watch", "Only count", "c"],
  ["warn", "Warn", "w"],
  ["block", "Block", "b"],
];
// What the person has chosen for each guard. It outlives a redraw, which any running agent can cause.
const actions = new Map();

function conversation(turn) {
  const agent = (text) => text && [meta("agent"), h("p.muted", text)];
  return [
    h(
      ".turn",
      agent(turn.previous.slice(-300)),
      turn.calls.map((call) => agent(h("code", call))),
      [meta("you"), h("blockquote.title", shorten(turn.text, 2000))],
      agent(shorten(turn.next, 300)),
    ),
    turn.repeats &&
      h("p.notice.accent", `You said something like it in another session: “${shorten(turn.repeats, 200)}”`),
    meta(dotted(day(turn.at), sessionLink(turn.source.session, `${turn.source.host} session`), turn.project)),
  ];
}

function proposal(each, { body, evidence }) {
  return [
    h(".row", noteLink(each), each.item === "proposal" && badges(each), each.project && meta(each.project)),
    body.length > 0 && markdown(body),
    evidence
      .filter((piece) => piece.holds)
      .slice(-5)
      .map((piece) => quoted(piece)),
    h("p.notice", [each.why, each.offer].filter(Boolean).join(" ")),
    each.rivals?.map((rival) => h("p.notice.warn", "Accepting it supersedes ", noteLink(rival))),
  ];
}

/** The requests for an item's verdicts. `guard` gives the guard as the person has set it, if they have. */
function verdicts(each, guard) {
  const judge = (verdict, dry_run) => post("review", { verdicts: [{ id: each.id, ...verdict }], dry_run });
  const suggest = (take, dry_run) => post("page/suggestion", { key: each.key, take, dry_run });
  const keep = (more, dry) => judge({ lasting: true, replaces: each.rivals?.[0]?.id, guard: guard(), ...more }, dry);
  const [suggested, idle] = [each.item === "suggestion", each.changes && !Object.keys(each.changes).length];
  return {
    accept: !idle && ((dry) => (suggested ? suggest(true, dry) : keep({}, dry))),
    reword: (!suggested || idle) && ((lesson, dry) => keep({ lesson }, dry)),
    merge: (same_as, dry) => judge({ lasting: true, same_as }, dry),
    reject: () => (suggested ? suggest(false, false) : judge({ lasting: false }, false)),
  };
}

/** Asks for one value, shows the diff that it would make, and sends it. */
function ask(title, label, control, send, then) {
  const planned = preview(control, () => send(control.value, true));
  const content = [field(label, control), planned.element];
  const submit = async () => {
    await planned.stop();
    then(await send(control.value, false));
  };
  dialog({ title, action: title, content, submit });
  control.dispatchEvent(new Event("input"));
}

export function item(each, details, decided) {
  const { wording, merge_into: others, replay: trial } = details;
  const action = () => actions.get(each.key) ?? trial?.guard.action;
  const send = verdicts(each, () =>
    trial && actions.has(each.key) ? { ...trial.guard, action: action() } : undefined,
  );
  const finish = (word) => (applied) => (done(`${word}: ${shorten(wording, 60)}`, applied), decided());
  const decide = attempt(async (word, request) => finish(word)(await request(false)));

  const change = h("div");
  const showDiff = () =>
    caller.writes &&
    send.accept &&
    put(
      change,
      later(send.accept(true), (planned) => h(".pad", diff(planned))),
    );
  const rungs = LADDER.map(([name, label, key]) => {
    const press = () => {
      actions.set(each.key, name);
      rungs.forEach((rung, place) => (rung.ariaPressed = String(LADDER[place][0] === name)));
      showDiff();
    };
    return button(label, key, press, { "aria-pressed": String(action() === name) });
  });
  const reword = () => {
    const sentence = h("input", { value: wording, maxlength: 400, required: true });
    ask("Accept", "The lesson, in one sentence", sentence, send.reword, finish("Accepted"));
    sentence.select();
  };
  const merge = () => {
    const options = others.map((other, place) => h("option", { value: other.id, selected: !place }, other.title));
    const choice = h("select", { size: Math.min(8, options.length + 1) }, options);
    ask("Merge", "It teaches the same as", choice, send.merge, finish("Merged"));
  };
  const buttons = [
    send.accept && button("Accept", "a", () => decide("Accepted", send.accept), { class: "primary" }),
    send.reword && button("Edit", "e", reword),
    others.length > 0 && button("Merge", "m", merge),
    button("Reject", "r", () => decide("Rejected", send.reject)),
  ];
  const ladder = caller.writes && each.item !== "suggestion" && h(".row", meta("Once accepted it will"), rungs);
  const title = { turn: "Is this a lasting lesson?", proposal: "Proposed", suggestion: "Suggested by its outcomes" }[
    each.item
  ];
  showDiff();
  return h(
    ".stack",
    panel(
      title,
      h(
        ".pad.stack",
        each.item === "turn" ? conversation(each) : proposal(each, details),
        caller.writes && h(".row", buttons),
      ),
    ),
    trial && panel("Its guard, replayed", h(".pad.stack.tight", guardText(trial), replay(trial), ladder)),
    change.hasChildNodes() && panel("What accepting changes", change),
  );
}
