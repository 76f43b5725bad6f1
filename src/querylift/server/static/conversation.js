// The editable history.

import { byId, element } from "./page.js";
import { translatePage } from "./words.js";

const list = byId("messages");
const other = (role) => (role === "user" ? "assistant" : "user");

export function readMessage(node) {
  return { role: node.dataset.role, content: node.querySelector("textarea").value };
}

export const messageNodes = () => [...list.children];
export const readHistory = () => messageNodes().map(readMessage).filter(({ content }) => content.trim());

export function showHistory(messages) {
  list.replaceChildren();
  messages.forEach(addMessage);
}

export function addMessage({ role = other(list.lastChild?.dataset.role), content = "" } = {}) {
  const speaker = element("button", "quiet");
  const remove = element("button", "quiet remove");
  const copy = element("div", "copy", content);
  const text = Object.assign(element("textarea"), { value: content, rows: 1, spellcheck: false });
  const node = element("li", "message", element("div", "row", speaker, remove), element("div", "bubble", copy, text));
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));
  const setRole = (name) => {
    node.dataset.role = speaker.dataset.say = text.dataset.title = name;
    translatePage();
  };

  speaker.type = remove.type = "button";
  speaker.dataset.title = "switchRole";
  remove.dataset.say = "remove";
  copy.ariaHidden = "true";
  text.oninput = () => copy.replaceChildren(text.value);
  speaker.onclick = () => {
    setRole(other(node.dataset.role));
    changed();
  };
  remove.onclick = () => {
    node.remove();
    byId("add").focus();
    changed();
  };
  list.append(node);
  setRole(role);
  return text;
}
