// A small bar chart.
import { h } from "../dom.js";
import { number } from "../format.js";

/** Each row has a `label`, a `title`, one value for each of the `series`, and may be `faint`. */
export function bars(series, rows) {
  const most = Math.max(...rows.map((row) => row.values.reduce((sum, value) => sum + value)));
  const piece = (value, place) => h(`i.series-${place}`, { style: { height: `${(100 * value) / (most || 1)}%` } });
  const legend = series.map((name, place) => h("span", h(`i.swatch.series-${place}`), name));
  const spoken =
    rows
      .filter((row) => row.values.some(Boolean))
      .map((row) => row.title)
      .join("; ") || "Nothing";
  return h(
    "figure.stack.tight",
    h("figcaption.row.spread.small.muted", h(".row", legend), `highest ${number(most)}`),
    h(
      ".bars",
      { role: "img", "aria-label": spoken },
      rows.map((row) => h("div", { title: row.title, class: row.faint && "faint" }, row.values.map(piece))),
    ),
    h(".row.spread.small.muted", h("span", rows[0].label), h("span", rows.at(-1).label)),
  );
}
