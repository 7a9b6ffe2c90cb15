// The past calls that a guard would have caught, and what the person made of them.
import { h } from "../dom.js";
import { day, dotted } from "../format.js";
import { badge, meta } from "./basics.js";
import { sessionLink } from "./notes.js";

function reaction({ objected, outcome }) {
  if (objected) return badge("you objected", "good");
  return outcome === "blocked" ? badge("blocked", "bad") : badge("you let it be", "warn");
}

function match(each) {
  const period = each.period !== "undated" && `${each.period} the lesson`;
  const about = dotted(day(each.at), period, sessionLink(each.source.session, "session"));
  return h("li", h(".row", h("code", each.matched), reaction(each)), meta(about));
}

export function replay({ summary, matches, problems }) {
  return h(
    ".stack.tight",
    summary && h("p", summary),
    matches.length > 0 && h("ul.stack.tight", matches.toReversed().map(match)),
    problems.map((text) => h("p.notice.warn", text)),
  );
}
