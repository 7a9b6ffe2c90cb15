// The review's dialogs: rewording, merging, and the word that accepting an opposite takes.
import { Failure, get, send, writing } from "../api.js";
import { h, put } from "../dom.js";
import { button, field, meta, withCode } from "../parts/basics.js";
import { dialog, wordsIn } from "../parts/dialog.js";
import { decide, verdictOn } from "./sitting.js";

export const opposite = (lesson) =>
  h("p.notice.warn", "It contradicts “", withCode(lesson.text), `” (${lesson.project ?? "every project"}).`);

/** `choose` is given the verdict, with the person's word on these lessons. */
function oppositesNotice(opposites, verdict, choose) {
  const replace = () => choose({ ...verdict, replaces: opposites[0].id });
  const choices = [
    button(opposites.length > 1 ? "Replace those lessons" : "Replace that lesson", null, replace),
    button("Keep both", null, () => choose({ ...verdict, keep_both: true })),
  ];
  return h(".stack.tight", { role: "alert" }, opposites.map(opposite), h(".row", choices));
}

export async function accept(entry) {
  const verdict = verdictOn(entry, true);
  const opposites = verdict.project ? await send("api/page/opposites", verdict) : entry.card.opposes;
  if (!opposites.length) return decide("Accepted", [verdict]);
  const notice = oppositesNotice(opposites, verdict, (chosen) => close(() => decide("Accepted", [chosen])));
  const { close } = dialog({ title: "Accept its opposite?", content: [h("blockquote", entry.card.text), notice] });
}

export function reword(entry) {
  const { card } = entry;
  const box = h("textarea.sentence", { rows: 4, maxlength: 600, "data-saved": card.text });
  box.value = entry.draft.lesson ?? card.text;
  const notice = h("div");
  box.addEventListener("input", () => put(notice));
  const save = (verdict) => () => decide(verdict.lesson === card.text ? "Accepted" : "Reworded", [verdict]);
  const { close } = dialog({
    title: "Edit and accept",
    action: "Accept",
    content: [field("The lesson, as agents will be given it", box), notice],
    async submit() {
      const verdict = verdictOn({ ...entry, card }, true, { lesson: wordsIn(box) });
      entry.draft.lesson = verdict.lesson;
      const opposites = await send("api/page/opposites", verdict);
      if (!opposites.length) return save(verdict);
      put(
        notice,
        oppositesNotice(opposites, verdict, (chosen) => close(save(chosen))),
      );
      return false;
    },
  });
}

export function merge(entry) {
  const search = h("input", { type: "search", placeholder: "Words of the lesson" });
  const [choice, none] = [h("select", { size: 8 }), h("div")];
  let listed;

  async function list() {
    const words = search.value;
    await writing(); // A lesson that was accepted a moment ago is on offer too.
    const lessons = await get("page/nearest", { id: entry.id, search: words });
    if (words !== search.value) return;
    const option = (lesson, place) => h("option", { value: lesson.id, selected: !place, title: lesson.text }, lesson.text);
    put(choice, lessons.map(option));
    put(none, !lessons.length && meta(words ? "No lesson has those words." : "No other lesson is in force here."));
  }
  const relist = () => (listed = list()).catch((error) => put(none, meta(error.message)));

  search.addEventListener("input", relist);
  search.addEventListener("keydown", (event) => event.key === "ArrowDown" && choice.focus());
  dialog({
    title: "Merge into a lesson",
    action: "Merge",
    content: [h("blockquote", entry.card.text), field("Search", search), field("It says the same as", choice), none],
    async submit() {
      await listed;
      if (!choice.value) throw new Failure(0, { error: "No lesson is chosen" });
      const verdict = verdictOn(entry, true, { same_as: choice.value });
      return () => decide("Merged", [verdict]);
    },
  });
  relist();
}
