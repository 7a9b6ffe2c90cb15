// Draws the view that the address names, and draws it again when something changes.
import { caller, identify, lockedOut, signIn, takeSecret } from "./access.js";
import { current, replace, to } from "./address.js";
import { Failure } from "./api.js";
import { h, put } from "./dom.js";
import { listenToKeys, showKeys } from "./keys.js";
import { follow, markSeen } from "./live.js";
import { empty, problem, settled } from "./parts/basics.js";
import { undo } from "./parts/changing.js";
import { earlierTop, keepingPlace, leavePlace, takePlace } from "./place.js";
import { offerThemes } from "./theme.js";
import { audit } from "./views/audit.js";
import { entities } from "./views/entities.js";
import { history } from "./views/history.js";
import { note } from "./views/note.js";
import { notes } from "./views/notes.js";
import { overview } from "./views/overview.js";
import { review } from "./views/review.js";
import { session } from "./views/session.js";
import { sessions } from "./views/sessions.js";
import { timeline } from "./views/timeline.js";
import { trace } from "./views/trace.js";

// `whole` pages cover everybody's notes. `activity` pages also change with no change to a file.
const PAGES = {
  "": { view: overview, label: "Overview", key: "o", whole: true, activity: true },
  review: { view: review, label: "Review", key: "r", activity: true },
  audit: { view: audit, label: "Audit", key: "a", whole: true },
  sessions: { view: sessions, label: "Sessions", key: "s", whole: true, activity: true },
  notes: { view: notes, label: "Notes", key: "n" },
  timeline: { view: timeline, label: "Timeline", key: "t" },
  entities: { view: entities, label: "Entities", key: "e", whole: true },
  history: { view: history, label: "History", key: "h" },
  session: { view: session, under: "sessions", activity: true },
  note: { view: note, under: "notes", activity: true },
  trace: { view: trace, under: "notes" },
};
const LISTED = Object.entries(PAGES).filter(([, page]) => page.label);
const main = document.querySelector("main");
let [drawing, arrived] = [0, false];

function drawNavigation(here) {
  const offered = LISTED.filter(([, page]) => caller.seesAll || !page.whole);
  const link = ([name, page]) => h("a", { href: to(name), "aria-current": name === here && "page" }, page.label);
  put(document.querySelector("nav"), offered.map(link));
}

async function build() {
  try {
    await takeSecret();
    await identify();
    if (!caller.seesAll && !current().page) replace(to("notes"));
    const address = current();
    if (!Object.hasOwn(PAGES, address.page)) return empty("There is no such page", "Choose one above.");
    if (!arrived) drawNavigation(PAGES[address.page].under ?? address.page);
    await markSeen();
    return await PAGES[address.page].view({ ...address, again: arrived });
  } catch (error) {
    if (!(error instanceof Failure)) reportError(error);
    return lockedOut(error) ? signIn(visit) : problem(error);
  }
}

async function draw() {
  const turn = ++drawing;
  const address = location.hash;
  const content = await build();
  const top = earlierTop();
  if (arrived || top) await settled(content);
  if (turn !== drawing) return;
  // The person has moved on within the view meanwhile, to another item of the review.
  if (arrived && address !== location.hash) return draw();
  if (arrived && content.isEqualNode(main.firstChild)) return;
  if (arrived) keepingPlace(main, () => put(main, content));
  else {
    put(main, content);
    takePlace(top);
    (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  }
  arrived = true;
  main.ariaBusy = "false";
  document.title = [main.querySelector("h1")?.textContent, "reflect"].filter(Boolean).join(" · ");
}

function visit() {
  leavePlace();
  [arrived, main.ariaBusy] = [false, "true"];
  return draw();
}

addEventListener("hashchange", visit);
addEventListener("refresh", draw);
document.querySelector("#keys").addEventListener("click", showKeys);
offerThemes(document.querySelector("#theme"));
listenToKeys(Object.fromEntries(LISTED.map(([name, page]) => [page.key, name])), { u: undo });
visit();
follow(document.querySelector("#offline"), async (names) => {
  if (names.includes("files") || PAGES[current().page]?.activity) await draw();
});
