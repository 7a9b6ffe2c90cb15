// A unified diff, one folding block for each file.
import { h } from "../dom.js";
import { count } from "../format.js";
import { meta } from "./basics.js";

const TONES = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

function files(patch) {
  const [lines, found] = [patch.replace(/\n$/, "").split("\n"), []];
  let inside = false;
  for (let place = 0; place < lines.length; place++) {
    const [line, next, third] = lines.slice(place, place + 3);
    if (line.startsWith("--- ") && next?.startsWith("+++ ") && third?.startsWith("@@")) {
      const name = (next === "+++ /dev/null" ? line : next).slice(4).replace(/^"?[ab]\/|"?\t?$/g, "");
      found.push({ name, lines: [] });
      [inside, place] = [true, place + 2];
    } else if (line.startsWith("diff --git ")) inside = false;
    else if (inside) found.at(-1).lines.push(line);
  }
  return found;
}

/** The ledger's lines start folded: they are hashes. */
export function diff({ diff: patch, lines_left_out: left }) {
  const found = files(patch).sort((a, b) => a.name.startsWith("ledger/") - b.name.startsWith("ledger/"));
  const block = ({ name, lines }) =>
    h(
      "details.diff",
      { open: !name.startsWith("ledger/") },
      h("summary", name),
      h(
        "div",
        lines.map((line) => h("div", { class: TONES[line[0]] }, line || " ")),
      ),
    );
  return h(
    ".stack.tight",
    found.length ? found.map(block) : meta("No line of text changes."),
    left > 0 && meta(`${count(left, "more line")} left out. Git has them all.`),
  );
}
