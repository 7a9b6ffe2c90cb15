// Edits a note's file. If that changed meanwhile, nothing is written and both versions are shown.
import { go, to } from "../address.js";
import { get, post } from "../api.js";
import { h, put } from "../dom.js";
import { field } from "./basics.js";
import { done } from "./changing.js";
import { attempt, dialog, wordsIn } from "./dialog.js";

/** The lines that the editor did not start from are marked. */
function theirVersion(text, before) {
  const known = new Set(before.split("\n"));
  const line = (each) => h("div", { class: !known.has(each) && "added" }, each || " ");
  return h(".diff", { role: "group", "aria-label": "The file now" }, h("div", text.trimEnd().split("\n").map(line)));
}

export const edit = attempt(async ({ id, path }) => {
  const source = () => get(`source/${encodeURIComponent(id)}`);
  let base = await source();
  const text = h("textarea.mono", { rows: 18, spellcheck: "false", required: true });
  text.value = base.text;
  const [alert, sides] = [h("div", { hidden: true }), h("div", field(path, text))];

  function showConflict(current) {
    const advice =
      "The file changed while you were editing, so nothing was written. Bring what you want of it into your version, and press Save to replace it.";
    put(alert, h("p.notice.warn", { role: "alert" }, advice));
    const theirs = h(".stack.tight", h(".muted.small", "The file now"), theirVersion(current.text, base.text));
    put(sides, h(".columns.even", field("Your version", text), theirs));
    [alert.hidden, base] = [false, current];
    text.focus();
    return false;
  }

  dialog({
    title: "Edit the file",
    action: "Save",
    content: [alert, sides],
    async submit() {
      wordsIn(text);
      const current = await source();
      if (current.version !== base.version) return showConflict(current);
      try {
        const saved = await post("rewrite", { id, text: text.value, version: base.version });
        done(saved.paths.length ? "Saved." : "Nothing was changed.", saved);
        return () => go(to("note", saved.note.id));
      } catch (error) {
        if (!error.body?.current) throw error;
        return showConflict(error.body.current);
      }
    },
  });
});
