// Shows each restored span in the rewrite and in the history, and joins the two.

import { messageNodes, readMessage } from "./conversation.js";
import { byId, element } from "./page.js";
import { say } from "./words.js";

const COLOURS = 4;
const LONG_TEXT = 160;
let links = [];

// Python counts code points, and JavaScript UTF-16 units.
const units = (text, offset) => [...text].slice(0, offset).join("").length;

export function showSpans(rewrite, turns) {
  const places = locate(turns);
  const spans = rewrite.sources.map((source, index) => {
    const { node, shift } = places[source.turn] ?? {};
    const said = turns[source.turn];
    return {
      index,
      node,
      text: source.text,
      origin: say("from", node ? messageNodes().indexOf(node) + 1 : source.turn + 1, say(said.role)),
      inRewrite: [source.start, source.end].map((offset) => units(rewrite.text, offset)),
      inMessage: [source.turn_start, source.turn_end].map((offset) => shift + units(said.content, offset)),
    };
  });

  byId("text").replaceChildren(...marked(rewrite.text, spans, "inRewrite"));
  byId("text").classList.toggle("long", rewrite.text.length > LONG_TEXT);
  for (const node of messageNodes()) {
    const own = spans.filter((span) => span.node === node);
    node.querySelector(".copy").replaceChildren(...marked(readMessage(node).content, own, "inMessage"));
  }
  byId("sources").replaceChildren(...spans.map(sourceRow));
  links = spans.filter((span) => span.node);
  drawLinks();
}

export function clearSpans() {
  links = [];
  for (const mark of byId("messages").querySelectorAll("mark")) mark.replaceWith(mark.textContent);
  drawLinks();
}

export function drawLinks() {
  const stage = byId("stage").getBoundingClientRect();
  const shapes = links.flatMap((span) => {
    const box = (node) => node.getBoundingClientRect();
    const source = span.node.querySelector(`[data-span="${span.index}"]`)?.getClientRects()[0] ?? box(span.node);
    const row = box(byId("sources").children[span.index]);
    const [x1, y1] = [box(span.node).right - stage.left, source.top + source.height / 2 - stage.top];
    const [x2, y2] = [box(byId("outcome")).left - stage.left, row.top + row.height / 2 - stage.top];
    const bend = (x1 + x2) / 2;
    return [
      shape("path", span, { d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}` }),
      shape("circle", span, { cx: x1, cy: y1, r: 4 }),
      shape("circle", span, { cx: x2, cy: y2, r: 4 }),
    ];
  });
  byId("links").replaceChildren(...shapes);
}

// The service drops blank messages and an assistant's thinking, so its turns are found again by their text.
function locate(turns) {
  const nodes = messageNodes();
  let next = 0;
  return turns.map(({ role, content }) => {
    const holds = (message) => message.role === role && message.content.includes(content);
    const at = nodes.findIndex((node, index) => index >= next && holds(readMessage(node)));
    if (at < 0) return undefined;
    next = at + 1;
    return { node: nodes[at], shift: readMessage(nodes[at]).content.lastIndexOf(content) };
  });
}

function marked(text, spans, range) {
  const pieces = [];
  let done = 0;
  for (const span of spans.toSorted((one, other) => one[range][0] - other[range][0])) {
    const [start, end] = [Math.max(done, span[range][0]), span[range][1]];
    if (end <= start) continue;
    pieces.push(text.slice(done, start), linked(mark(span, text.slice(start, end)), span));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

function mark(span, text) {
  const node = element("mark", `span-${span.index % COLOURS}`, text);
  node.dataset.span = span.index;
  return node;
}

function sourceRow(span) {
  return element("li", "", linked(element("button", "quiet", mark(span, span.text), span.origin), span));
}

function linked(node, span) {
  const light = (lit) => () => {
    for (const part of document.querySelectorAll(`[data-span="${span.index}"]`)) part.classList.toggle("lit", lit);
  };
  node.onmouseenter = node.onfocus = light(true);
  node.onmouseleave = node.onblur = light(false);
  node.onclick = () => {
    const message = span.node?.querySelector("textarea");
    message?.focus();
    message?.setSelectionRange(...span.inMessage);
  };
  return node;
}

function shape(name, span, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  const all = { class: `span-${span.index % COLOURS}`, "data-span": span.index, ...attributes };
  for (const [key, value] of Object.entries(all)) node.setAttribute(key, value);
  return node;
}
