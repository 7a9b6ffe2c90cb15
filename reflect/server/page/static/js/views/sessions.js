// Every session, latest first.
import { to } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { dotted, moment } from "../format.js";
import { empty, heading, meta, offsetOf, pager, panel, range, table, tally } from "../parts/basics.js";

const SIZE = 50;

export const sessionTitle = (session) => session.title || `Session ${session.id}`;

export function sessionTable(rows) {
  if (!rows.length)
    return empty("No sessions yet", "`reflect install` wires up your agent. Its sessions then show here.");
  const name = (row) => [
    h("a.title", { href: to("session", row.id) }, sessionTitle(row)),
    meta(dotted(moment(row.at), row.host, row.project)),
  ];
  const columns = [
    ["Session", name],
    ["Injected", (row) => tally(row.shown), "number wide-only"],
    ["Warned", (row) => tally(row.warned, "warn"), "number"],
    ["Blocked", (row) => tally(row.blocked, "bad"), "number"],
    ["Tokens", (row) => tally(row.tokens), "number wide-only"],
  ];
  return table(columns, rows);
}

export async function sessions({ query }) {
  const offset = offsetOf(query);
  const { sessions: rows, total } = await get("page/sessions", { limit: SIZE, offset });
  return h(
    ".stack",
    heading("Sessions"),
    panel("On this machine", sessionTable(rows), range(offset, rows.length, total) || null),
    pager(offset, SIZE, offset + SIZE < total),
  );
}
