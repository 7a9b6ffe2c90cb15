// Correct, forget and undo. Each shows its diff first, and is one commit.
import { go, refresh, to } from "../address.js";
import { Failure, post } from "../api.js";
import { h, put } from "../dom.js";
import { button, field, later, meta } from "./basics.js";
import { attempt, dialog, toast } from "./dialog.js";
import { diff } from "./diff.js";

const PAUSE_MS = 400;

/** Says what was done, and offers to take it back if it was committed. */
export function done(text, { commit }) {
  toast(text, commit && button("Undo", null, undo));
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

export function correct(note) {
  const text = h("textarea", { rows: 3, required: true });
  const send = (dry_run) => post("correct", { id: note.id, text: text.value, dry_run });
  const planned = preview(text, () => send(true));
  dialog({
    title: "Correct this note",
    action: "Save correction",
    content: [
      h("blockquote", note.title),
      field("What is right instead?", text),
      meta(`A new note supersedes this one, which stays for audits.${note.guard ? " Its guard stops with it." : ""}`),
      planned.element,
    ],
    async submit() {
      await planned.stop();
      const saved = await send(false);
      done("Corrected.", saved);
      go(to("note", saved.note.id));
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
      refresh();
    },
  });
});

export const undo = attempt(async () => {
  const planned = await post("undo", { dry_run: true });
  dialog({
    title: "Undo the last change",
    action: "Undo it",
    content: [h("blockquote", planned.undone.subject), diff(planned)],
    async submit() {
      if ((await post("undo", { dry_run: true })).undone.id !== planned.undone.id) {
        throw new Failure(409, { error: "Another change has been made since", remedy: "Nothing was undone." });
      }
      const undone = await post("undo", {});
      toast(`Undone: ${undone.undone.subject}`);
      // Taking back a correction deletes the note that it wrote, which may be the one on show.
      if (location.hash.startsWith("#/note/") && /^\+\+\+ \/dev\/null$/m.test(planned.diff)) go(to("history"));
      else refresh();
    },
  });
});
