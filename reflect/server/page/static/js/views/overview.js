// The front page: what waits, health, the lessons in force, the latest sessions, repeats, cost and recent changes.
import { to } from "../address.js";
import { get, send } from "../api.js";
import { h } from "../dom.js";
import { count, dotted, moment, number } from "../format.js";
import { bars } from "../parts/bars.js";
import { badge, empty, heading, later, list, meta, panel, table, tally, withCode } from "../parts/basics.js";
import { noteLink } from "../parts/notes.js";
import { sessionTable } from "./sessions.js";

const all = (text, page, query) => h("a", { href: to(page, "", query) }, text);

function waiting({ cards, rest }) {
  if (!cards.length) return empty("Nothing waits for you");
  const row = (card) => [
    h("a.title.clamp", { href: to("review", "", { item: card.id }) }, withCode(card.text)),
    meta(dotted(card.label, card.how_often)),
  ];
  const start = h("a.button", { href: to("review") }, "Start the review");
  return list([...cards.map(row), h(".row", start, rest > 0 && meta(`${number(rest)} more wait`))]);
}

function health(findings) {
  const troubles = findings.filter((finding) => ["error", "warning"].includes(finding.severity));
  const row = ({ severity, topic, message, remedy }) => [
    h("p", badge(topic, { error: "bad", warning: "warn", ok: "good" }[severity]), " ", withCode(message)),
    remedy && meta(withCode(remedy)),
  ];
  const rest = findings.filter((finding) => !troubles.includes(finding));
  const summary = h(
    "summary",
    troubles.length ? count(rest.length, "other check") : [badge("healthy", "good"), ` ${count(rest.length, "check")}`],
  );
  return list([...troubles.map(row), h("details.why", { "data-name": "checks" }, summary, rest.map(row))]);
}

function repeats({ weeks }) {
  if (!weeks.length) return empty("No sessions have been read", "Run `reflect` in a project to learn from them.");
  const rows = weeks.map((week) => ({
    label: week.week,
    values: [week.per_hundred ?? 0],
    faint: week.too_few,
    title: `Week of ${week.week}: ${count(week.repeated, "repeat")} in ${count(week.turns, "turn")}`,
  }));
  const caution = weeks.some((week) => week.too_few && week.repeated) && meta("A pale week has too few turns to tell.");
  return h(".pad.stack.tight", bars(["per 100 of your turns"], rows), caution);
}

function cost({ days, total, sessions, per_session }) {
  const [names, sum] = [Object.keys(total), Object.values(total).reduce((a, b) => a + b)];
  if (!sum) return empty("No tokens spent", "Injections, guard messages and judging are counted here.");
  const rows = days.map((day) => ({
    label: day.day,
    values: names.map((name) => day[name]),
    title: `${day.day}: ${names.map((name) => `${name} ${number(day[name])}`).join(", ")}`,
  }));
  const each = sessions > 0 && `about ${number(per_session)} in each of ${count(sessions, "session")}`;
  return h(".pad.stack.tight", bars(names, rows), meta(dotted(count(sum, "token"), each)));
}

function lessons({ lessons: rows, in_force: total }) {
  if (!rows.length) return empty("No lesson is in force", "A rule that you state, or accept in the review, is one.");
  const columns = [
    ["Lesson", noteLink],
    ["Said", (row) => tally(row.said), "number"],
    ["Shown", (row) => tally(row.shown), "number wide-only"],
    ["Blocked", (row) => tally(row.blocked), "number wide-only"],
    ["Broken", (row) => tally(row.broken, "warn"), "number"],
    ["Said again", (row) => tally(row.repeated, "warn"), "number"],
  ];
  return [table(columns, rows), total > rows.length && h(".pad", meta(`${count(total, "lesson")} in all`))];
}

function changes({ commits }) {
  if (!commits.length) return empty("No commits yet");
  const link = (commit) => h("a", { href: to("history", "", { commit: commit.id }) }, commit.subject);
  return list(commits.map((commit) => [link(commit), meta(dotted(moment(commit.at), commit.author))]));
}

export async function overview() {
  const [{ counts }, latest] = await Promise.all([get("counts"), get("page/sessions", { limit: 5 })]);
  const notes = Object.values(counts)
    .flatMap(Object.values)
    .reduce((a, b) => a + b, 0);
  const outcomes = get("page/lessons");
  return h(
    ".stack",
    heading("Overview", all(count(notes, "note"), "notes", { inactive: 1 })),
    h(
      ".columns.overview",
      h(
        ".stack",
        panel("Waiting", later(send("api/page/queue", { limit: 3 }), waiting), all("Review", "review")),
        panel("Health", later(get("page/health"), health)),
      ),
      h(
        ".stack",
        panel("Lessons in force", later(outcomes, lessons), all("All patterns", "notes", { kind: "pattern" })),
        panel("Latest sessions", sessionTable(latest.sessions), all("All sessions", "sessions")),
        h(
          ".columns.even",
          panel("Repeated corrections", later(outcomes, repeats), "by week"),
          panel("Token cost", later(get("page/cost"), cost), "30 days, estimated"),
        ),
        panel("Recent changes", later(get("page/history", { limit: 6 }), changes), all("History", "history")),
      ),
    ),
  );
}
