// Each rule of the project's rule files, against its sessions.
import { refresh, to } from "../address.js";
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { count, day, dotted } from "../format.js";
import { badge, button, empty, field, figures, heading, later, list, meta, panel, withCode } from "../parts/basics.js";
import { done } from "../parts/changing.js";
import { dialog } from "../parts/dialog.js";
import { sessionLink } from "../parts/notes.js";

const LATEST = 20;
const ACTIONS = { warn: "Warn the agent", block: "Block the call", watch: "Only count" };

const finding = (text, ...below) => h(".stack.tight", h("p.title", withCode(text)), below);
const part = (title, items, aside) => items.length > 0 && panel(title, list(items), aside);

function evidence(name, summary, places) {
  const place = ({ text, at, source }) =>
    h("li", text, meta(dotted(day(at), sessionLink(source.session, "session"), `line ${source.line}`)));
  const latest = places.slice(-LATEST).toReversed();
  const more = places.length > LATEST && meta(`The latest ${LATEST} of ${places.length}.`);
  return h("details", { "data-name": name }, h("summary", summary), h("ul.stack.tight", latest.map(place)), more);
}

function offerGuard(rule) {
  const options = Object.entries(ACTIONS).map(([value, label]) => h("option", { value }, label));
  const action = h("select", options);
  dialog({
    title: "Turn this rule into a guard",
    action: "Guard it",
    content: [
      h("blockquote", withCode(rule.text)),
      h("p", withCode(`It catches ${rule.counts}.`)),
      field("Then", action),
      meta(`It holds for as long as ${rule.path} has this rule.`),
    ],
    async submit() {
      done("Guarded.", await post("page/audit/guard", { rule: rule.id, text: rule.text, action: action.value }));
      refresh();
    },
  });
}

function guardOf(rule) {
  if (rule.guard_id) return h("a", { href: to("note", rule.guard_id) }, "Its guard");
  if (rule.why_no_guard) return meta(`It makes no guard: ${rule.why_no_guard}.`);
  return button("Guard it", null, () => offerGuard(rule));
}

function broken([rule, ...others]) {
  const tally = badge(`broken ${rule.broken} of ${count(rule.applied, "time")}`, "bad");
  const also = others.length > 0 && `the same calls broke ${others.map((other) => other.id).join(", ")}`;
  const last = ["last on ", day(rule.breaks.at(-1).at)];
  const about = meta(dotted(rule.id, count(rule.broken_in, "session"), last, also));
  return finding(
    rule.text,
    h(".row.spread", h(".row", tally, about), guardOf(rule)),
    meta(withCode(`Counted: ${rule.counts}`)),
    evidence(`${rule.id} breaks`, "The calls", rule.breaks),
  );
}

function repeated(rule) {
  const summary = `Said ${count(rule.repeated, "time")} since it was written`;
  return finding(rule.text, meta(rule.id), evidence(`${rule.id} repeats`, summary, rule.repeats));
}

function missing({ id, text, sessions, said }) {
  const lesson = id && h("a", { href: to("note", id) }, "Its lesson");
  return finding(text, lesson, evidence(text, `Said in ${count(sessions, "session")}`, said));
}

function conflict({ lesson, text, rule, rule_text }) {
  const link = h("a", { href: to("note", lesson) }, "The lesson");
  return finding(text, h("p", withCode(`${rule} says: ${rule_text}`)), link);
}

const reason = (text) => h("p", withCode(text));
const outdated = (rule) => finding(rule.text, meta(rule.id), rule.outdated.map(reason));
const idle = (rule) => finding(rule.text, meta(dotted(rule.id, count(rule.tokens, "token"))));
const kept = (rule) => finding(rule.text, meta(dotted(rule.id, count(rule.applied, "occasion"))));

function unchecked({ judged, totals }) {
  const why = judged ? ", which take judgement." : ". An LLM can check more: `reflect audit --judge auto`.";
  return totals.unchecked > 0 && h("p.notice", withCode(`Could not check ${count(totals.unchecked, "rule")}${why}`));
}

function report(found) {
  if (!found.project) return empty("No project", "Start `reflect ui` inside a repository to audit its rule files.");
  const byId = new Map(found.rules.map((rule) => [rule.id, rule]));
  const rules = (ids) => ids.map((id) => byId.get(id));
  const { totals } = found;
  const problems = found.problems.map((each) => `${each.path}: ${each.message}`);
  const warnings = [...found.unloaded, ...found.notices, ...problems];
  const overall = {
    rules: totals.rules,
    checked: totals.checked,
    broken: found.broken.length,
    sessions: found.sessions,
  };
  const files = found.files.map((file) => file.path).join(", ") || "No rule file";
  const wasted = `${count(totals.never_applied_tokens, "token")} in every session`;
  return h(
    ".stack",
    panel(found.project, h(".pad", figures(overall)), files),
    warnings.map((text) => h("p.notice.warn", withCode(text))),
    part("Broken", found.broken_together.map(rules).map(broken)),
    part("Written down, and you still had to say it", rules(found.repeated).map(repeated)),
    part("Missing", found.missing.map(missing), "You keep saying it, and no file does"),
    part("Out of date", rules(found.outdated).map(outdated)),
    part("Lessons held back", found.conflicts.map(conflict), "A rule now says the opposite"),
    part("Never applied", rules(found.never_applied).map(idle), wasted),
    part("Kept", rules(found.kept).map(kept)),
    unchecked(found),
  );
}

export const audit = () => h(".stack", heading("Audit"), later(get("page/audit"), report));
