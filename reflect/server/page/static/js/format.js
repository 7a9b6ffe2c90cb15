// Numbers and times as people read them.
import { h } from "./dom.js";

const two = (value) => String(value).padStart(2, "0");

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, place) => (place ? [" · ", part] : [part]));

export function dayText(value) {
  const at = new Date(value);
  // Midnight in UTC stands for a bare date, which is the same day in every time zone.
  if (at.getTime() % 86_400_000 === 0) return at.toISOString().slice(0, 10);
  return `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())}`;
}

export function day(value) {
  return value ? h("time", { datetime: value, title: value }, dayText(value)) : null;
}

export function moment(value) {
  if (!value) return null;
  const at = new Date(value);
  const date = `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())}`;
  return h("time", { datetime: value, title: value }, `${date} ${two(at.getHours())}:${two(at.getMinutes())}`);
}
