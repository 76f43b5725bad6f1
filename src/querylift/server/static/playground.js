import { addMessage, readHistory, showHistory } from "./conversation.js";
import { showHits, showTimings, showVariants } from "./details.js";
import { showFunnel } from "./funnel.js";
import { byId, call, element } from "./page.js";
import { clearSpans, drawLinks, showSpans } from "./spans.js";
import { chinese, say, switchLanguage, translatePage } from "./words.js";

const labelled = new Map();
let setup;
let shown; // The last answer, with the example that it is for, if any.
let example;
let latest = 0; // Answers may come back out of order, or after the conversation has changed.

async function run() {
  const ticket = ++latest;
  byId("result").ariaBusy = "true";
  const turn = { query: byId("query").value, history: readHistory() };
  const answer = await call("playground/compare", turn).catch((error) => error);
  if (ticket !== latest) return;
  byId("result").ariaBusy = "false";
  if (answer instanceof Error) return fail(answer);
  shown = { ...answer, example };
  byId("corrected").value = answer.rewrite.text;
  byId("exported").textContent = "";
  byId("error").hidden = true;
  byId("result").classList.remove("stale");
  render();
}

function fail(error) {
  shown = undefined;
  clearSpans();
  byId("result").hidden = byId("empty").hidden = true;
  byId("error").hidden = false;
  byId("error").textContent = error instanceof TypeError ? say("unreachable") : error.message;
}

function render() {
  translatePage();
  const writer = setup.llm ? say("withLlm", setup.llm) : say("builtinOnly");
  byId("writer").textContent = setup.shadow ? `${writer} · ${say("shadow")}` : writer;
  byId("corpus").textContent = setup.sample ? say("sample") : "";
  byId("result").hidden = !shown;
  byId("empty").hidden = Boolean(shown);
  if (!shown) return;
  showFunnel(shown.rewrite);
  showHits(shown.before, shown.after, (setup.sample && shown.example?.right) || []);
  showVariants(shown.rewrite);
  showTimings(shown.rewrite);
  showSpans(shown.rewrite, shown.history);
}

function choose(chosen) {
  example = chosen;
  setup.examples.forEach((one, index) => (byId("examples").children[index].ariaPressed = String(one === chosen)));
}

function load(chosen) {
  edited();
  choose(chosen);
  showHistory(chosen.history);
  byId("query").value = chosen.query;
  run();
}

function edited() {
  latest++;
  choose(undefined);
  clearSpans();
  byId("result").ariaBusy = "false";
  byId("result").classList.add("stale");
}

function clear() {
  edited();
  shown = undefined;
  byId("query").value = "";
  byId("error").hidden = true;
  showHistory([{ role: "user" }, { role: "assistant" }]);
  byId("messages").querySelector("textarea").focus();
  render();
}

// The file has every turn that was labelled since the page opened, so the newest download is the one to keep.
function exportTurn() {
  const turn = { query: shown.rewrite.query, history: shown.history };
  labelled.set(JSON.stringify(turn), { ...turn, rewrite: byId("corrected").value });
  const lines = [...labelled.values()].map((row) => `${JSON.stringify(row)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(element("a"), { href, download: "labelled-turns.jsonl" }).click();
  URL.revokeObjectURL(href);
  byId("exported").textContent = say("exported", labelled.size);
}

function onSubmit(form, action, mainField) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
  form.onkeydown = (event) => {
    // Enter also confirms a word in a Chinese input method, which Safari shows only by this key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    if (event.target !== mainField && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    form.requestSubmit();
  };
}

async function start() {
  translatePage();
  setup = await call("playground/setup");
  for (const one of setup.examples) {
    const kind = element("small");
    kind.dataset.say = one.kind;
    byId("examples").append(Object.assign(element("button", "row", one.query, kind), { onclick: () => load(one) }));
  }
  onSubmit(byId("conversation"), run, byId("query"));
  onSubmit(byId("correction"), exportTurn, byId("corrected"));
  byId("conversation").oninput = edited;
  byId("add").onclick = () => addMessage().focus();
  byId("clear").onclick = clear;
  byId("language").onclick = () => {
    switchLanguage();
    render();
  };
  new ResizeObserver(drawLinks).observe(byId("stage"));
  render();
  load(setup.examples.find((one) => /\p{Script=Han}/u.test(one.query) === chinese));
}

start().catch(fail);
