// The commits of the knowledge base, or of one note.
import { caller } from "../access.js";
import { to } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { button, empty, heading, offsetOf, pager, panel } from "../parts/basics.js";
import { undo } from "../parts/changing.js";
import { commits } from "../parts/commits.js";

const SIZE = 25;

export async function history({ id, query }) {
  const offset = offsetOf(query);
  const found = await get("page/history", { id, limit: SIZE, offset });
  const any = found.commits.length > 0 || found.uncommitted.diff;
  const content = any ? commits(found, id, 1) : empty("No commits yet", "Each change is one.");
  const undoable = caller.writes && found.commits.length > 0;
  return h(
    ".stack",
    heading("History", undoable && button("Undo the last change", "u", undo)),
    panel("Commits", content, id && h("a.mono", { href: to("note", id) }, id)),
    pager(offset, SIZE, found.more),
  );
}
