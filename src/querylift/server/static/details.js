// The hits, the variants and the timings.

import { byId, element } from "./page.js";
import { say } from "./words.js";

const milliseconds = (ms) => `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms`;
const wentWrong = (event) => event.outcome === "failed" || event.outcome === "late";

function fill(id, rows, otherwise) {
  byId(id).replaceChildren(...(rows.length ? rows : [element("li", "", element("small", "", say(otherwise)))]));
}

// `right` has the ids that are known to answer the question, which only an example can say.
export function showHits(before, after, right) {
  const row = (hit, index) => {
    const [title, ...rest] = hit.text.trim().split("\n");
    const isRight = right.includes(hit.id);
    const note = isRight ? "right" : !right.length && !before.some(({ id }) => id === hit.id) && "fresh";
    const node = element(
      "li",
      isRight ? "hit right" : "hit",
      element("span", "rank", String(index + 1)),
      element("b", "clip", title || hit.id),
      element("em", "", note && say(note)),
      element("small", "clip", rest.join(" ") || hit.id),
    );
    return Object.assign(node, { title: `${hit.id}\n${hit.text}` });
  };
  fill("before", before.map(row), "noHits");
  fill("after", after.map(row), "noHits");
}

export function showVariants({ variants, trace }) {
  const kept = variants.map(({ text, kind, step, weight }) => {
    const label = element("span", "tag", kind === "passage" ? say("passage", step) : say(step));
    return element("li", "", element("span", "", text), label, element("small", "figure", weight.toFixed(2)));
  });
  const rejected = trace.flatMap((event) =>
    event.rejected.map((text) => {
      const node = element("li", "bad", element("s", "", text), element("span", "tag", say("rejected")));
      return Object.assign(node, { title: event.reason });
    }),
  );
  fill("variants", [...kept, ...rejected], "noVariants");
}

export function showTimings({ trace, ms }) {
  const rows = [...new Set(trace.map((event) => event.step))].map((step) => {
    const events = trace.filter((event) => event.step === step);
    const times = events.map((event) => event.ms);
    // Retrievals run at the same time.
    const time = step === "retrieve" ? Math.max(...times) : times.reduce((sum, one) => sum + one);
    const failure = events.find(wentWrong);
    const bar = element("div", "bar");
    bar.style.width = `${Math.min(100, (100 * time) / ms)}%`;
    const figure = element("small", "figure", milliseconds(time));
    const why = failure && element("small", "why", failure.reason);
    return element("li", failure && "bad", element("span", "clip", say(step)), bar, figure, why);
  });
  byId("timings").replaceChildren(...rows);
  byId("total").textContent = say("total", milliseconds(ms));
}
