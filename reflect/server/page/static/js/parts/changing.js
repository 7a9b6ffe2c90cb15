// Correct, forget and undo. Each shows its diff first, and is one commit.
import { current, go, refresh, to } from "../address.js";
import { get, post, writing } from "../api.js";
import { h, put } from "../dom.js";
import { button, field, later, meta } from "./basics.js";
import { attempt, dialog, toast, wordsIn } from "./dialog.js";
import { diff } from "./diff.js";

const PAUSE_MS = 400;

/** Says what was done, and offers to take that very change back if it was committed. */
export function done(text, { commit }) {
  toast(text, commit && button("Undo", null, () => takeBack(commit)));
}

/**
 * `element` shows the diff that `dryRun` gives, fetched again when typing in `control` pauses.
 * Await `stop` before the real request: a dry run that came after it would fail.
 */
export function preview(control, dryRun) {
  const element = h("div", meta("The diff shows here as you type. Nothing is written until you save."));
  let timer, running;
  const show = () => {
    const planned = control.isConnected && control.value.trim() && dryRun();
    running = Promise.allSettled([running, planned]);
    put(element, planned && later(planned, diff));
  };
  control.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(show, PAUSE_MS);
  });
  const stop = () => {
    clearTimeout(timer);
    return running;
  };
  return { element, stop };
}

/** For one quote of a `lesson`, it offers to correct that lesson itself. */
export function correct(note, lesson) {
  const text = h("textarea", { rows: 3 });
  const whole = lesson && h("input", { type: "checkbox", checked: true });
  const send = (dry_run) => post("correct", { id: whole?.checked ? lesson.id : note.id, text: text.value, dry_run });
  const planned = preview(text, () => send(true));
  whole?.addEventListener("change", () => text.dispatchEvent(new Event("input")));
  const guarded = note.guard ? " Its guard stops with it." : "";
  dialog({
    title: "Correct this note",
    action: "Save correction",
    content: [
      h("blockquote", note.title),
      field("What is right instead?", text),
      lesson && h("label.check", whole, `This is one quote of the lesson “${lesson.title}”. Correct the lesson itself.`),
      meta(`A new note supersedes this one, which stays for audits.${guarded}`),
      planned.element,
    ],
    async submit() {
      wordsIn(text);
      await planned.stop();
      const saved = await send(false);
      done("Corrected.", saved);
      return () => go(to("note", saved.note.id));
    },
  });
}

export const forget = attempt(async ({ id }) => {
  const planned = await post("forget", { id, dry_run: true });
  dialog({
    title: "Forget this note",
    action: "Forget",
    content: [h("p", "Agents will no longer be given it. Its file stays, for audits."), diff(planned)],
    async submit() {
      done("Forgotten.", await post("forget", { id }));
      return refresh;
    },
  });
});

/** Undoes one commit, or the last change, and returns what draws the view that should follow. */
async function revert(commit, planned) {
  const { page, id } = current();
  const deleted = [...planned.diff.matchAll(/^--- a\/(.*)\n\+\+\+ \/dev\/null$/gm)].map((found) => found[1]);
  const shown = page === "note" && deleted.length > 0 && (await get("page/note", { id })).note;
  const { undone } = await post("undo", { commit });
  toast(`Undone: ${undone.subject}`);
  if (!deleted.includes(shown.path)) return refresh;
  // The note on show is gone. If it was a correction, the one that it superseded is back.
  return () => location.replace(shown.supersedes ? to("note", shown.supersedes[0]) : to("notes"));
}

export const takeBack = attempt(async (commit) => {
  await writing();
  (await revert(commit, await post("undo", { commit, dry_run: true })))();
});

export const undo = attempt(async () => {
  await writing();
  const planned = await post("undo", { dry_run: true });
  dialog({
    title: "Undo the last change",
    action: "Undo it",
    content: [h("blockquote", planned.undone.subject), diff(planned)],
    submit: () => revert(planned.undone.id || null, planned),
  });
});
