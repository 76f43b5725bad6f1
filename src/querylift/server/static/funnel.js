// The four levels, and the one that decided the turn.

import { byId, element } from "./page.js";
import { say } from "./words.js";

const LEVELS = { rules: ["rules"], gate: ["gate"], writer: ["builtin", "llm"], guard: ["guard"] };
const DECIDING = ["bypass", "unchanged", "unsure", "rollback", "failed", "late"];

function toneOf(status) {
  if (status.startsWith("SUCCESS")) return "good";
  if (status.startsWith("BYPASS")) return "calm";
  return status === "FALLBACK_UNSURE" ? "warn" : "bad";
}

export function showFunnel({ status, trace, dependence }) {
  const tone = toneOf(status);
  const events = trace.filter((event) => Object.values(LEVELS).flat().includes(event.step));
  // The guard also sifts the readings of a writer that was unsure, so the last event need not be the deciding one.
  const deciding = tone === "good" ? events.at(-1) : events.findLast((event) => DECIDING.includes(event.outcome));
  const chance = dependence?.toFixed(2);

  const levels = Object.entries(LEVELS).map(([name, steps], index) => {
    const stopped = steps.includes(deciding?.step);
    const event = stopped ? deciding : events.findLast((one) => steps.includes(one.step));
    const verdict = stopped && element("em", "", say(tone === "good" ? "accepted" : "stopped"));
    const heading = element("div", "row", element("b", "", element("i", "", String(index + 1)), say(name)), verdict);
    const summary = !event ? "unreached" : stopped && tone !== "good" ? status : `${event.step}.${event.outcome}`;
    const detail = stopped && (tone === "warn" || tone === "bad") && element("small", "", event.reason);
    const state = stopped ? `stopped ${tone}` : event ? "" : "unreached";
    const node = element("li", state, heading, element("small", "", say(summary, chance)), detail);
    return Object.assign(node, { title: event?.reason ?? "" });
  });
  byId("funnel").replaceChildren(...levels);
  Object.assign(byId("status"), { textContent: status, className: tone });
}
