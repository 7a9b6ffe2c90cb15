// Notices hand edits, pulls and hooks, by asking for two short stamps while the tab is visible.
import { caller, lockedOut } from "./access.js";
import { Failure, get, posting } from "./api.js";
import { put } from "./dom.js";
import { withCode } from "./parts/basics.js";

const EVERY_MS = 1500;
let seen = null;

/** Call it before reading, so that a change made during the read is noticed afterwards. */
export async function markSeen() {
  seen = await get("page/stamps");
}

/** `changed` is told the names of the stamps that differ: `files`, `activity` or both. */
export async function follow(banner, changed) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (document.hidden || !caller.known || !seen) continue;
    try {
      const before = seen;
      const now = await get("page/stamps");
      // The page's own change decides what is drawn next: the note on show may be gone. A newer read wins too.
      if (posting() || seen !== before) continue;
      const names = Object.keys(now).filter((name) => now[name] !== seen[name]);
      [seen, banner.hidden] = [now, true];
      if (names.length) await changed(names);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const remedy = lockedOut(error) ? "Open the link that `reflect ui` printed." : error.remedy;
      put(banner, withCode(`This page is not being kept current. ${error.message}. ${remedy}`));
      banner.hidden = false;
    }
  }
}
