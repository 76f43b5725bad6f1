// Everything that the playground says, as [English, Chinese].

const WORDS = {
  tagline: ["From what people type to what a retriever needs", "把用户随口的追问，变成检索需要的问题"],
  otherLanguage: ["中文", "English"],
  builtinOnly: ["Built-in model, no LLM", "内置模型，未接 LLM"],
  withLlm: ["Built-in model + {}", "内置模型 + {}"],
  shadow: ["shadow mode: callers get the original", "影子模式：调用方拿到的是原句"],
  conversation: ["Conversation", "对话"],
  user: ["User", "用户"],
  assistant: ["Assistant", "助手"],
  switchRole: ["Switch the speaker", "切换说话人"],
  remove: ["Remove", "删除"],
  add: ["+ Add a message", "+ 添加消息"],
  clear: ["Clear", "清空"],
  query: ["The user now asks", "用户接着问"],
  keys: ["Enter to run", "按回车运行"],
  run: ["Rewrite", "改写"],
  examples: ["Examples", "示例"],
  swap: ["new subject", "换了主语"],
  pronoun: ["pronoun", "指代"],
  omitted: ["left out", "省略"],
  standalone: ["stands alone", "独立问题"],
  empty: ["Type a question, or pick an example.", "输入一个问题，或选一个示例。"],
  unreachable: ["The service cannot be reached. Is it still running?", "连不上服务，它还在运行吗？"],
  searchFor: ["Search for", "用于检索的问题"],
  from: ["restored from message {} ({})", "来自第 {} 条消息（{}）"],

  rules: ["Rules", "规则"],
  gate: ["Gate", "门控"],
  writer: ["Writer", "改写器"],
  guard: ["Guard", "护栏"],
  stopped: ["stopped here", "止于此层"],
  accepted: ["accepted", "已采纳"],
  unreached: ["Not reached", "未到达"],
  "rules.pass": ["Has a history, not small talk", "有历史，且不是寒暄"],
  "gate.pass": ["Needs the history: {}", "依赖历史的概率：{}"],
  "builtin.written": ["By the built-in model", "由内置模型写出"],
  "llm.written": ["By the LLM", "由 LLM 写出"],
  "guard.pass": ["Nothing invented or lost", "没有编造，也没有遗漏"],
  "guard.filtered": ["Bad readings rejected", "剔除了不可靠的候选"],
  BYPASS_EMPTY_HISTORY: ["There is no history", "没有历史消息"],
  BYPASS_CHITCHAT: ["It is small talk", "只是寒暄"],
  BYPASS_CLASSIFIER_INDEPENDENT: ["Stands alone (dependence {})", "问题本身完整（依赖度 {}）"],
  BYPASS_MODEL_UNCHANGED: ["Nothing is missing", "没有缺失的内容"],
  FALLBACK_UNSURE: ["Unsure, so the text is kept", "把握不足，保留原句"],
  FALLBACK_TIMEOUT: ["Out of time", "已超时"],
  FALLBACK_MODEL_ERROR: ["The model failed", "模型出错"],
  ROLLBACK_LENGTH_EXPLODED: ["Far too long", "长度失控"],
  ROLLBACK_ENTITY_HALLUCINATION: ["Invented something", "编造了内容"],
  ROLLBACK_INTENT_CHANGED: ["Changed the meaning", "改变了原意"],
  ROLLBACK_FORMAT_FAILURE: ["No usable question", "没有可用的问题"],

  hits: ["Hits", "检索结果"],
  sample: ["from a sample handbook; start with --corpus to search your own", "来自示例手册；用 --corpus 启动可检索你自己的文档"],
  before: ["Before: as typed", "之前：按原句检索"],
  after: ["After: with querylift", "之后：经 querylift 改写"],
  noHits: ["Nothing matches.", "没有匹配的文档。"],
  right: ["✓ has the answer", "✓ 含有答案"],
  fresh: ["new", "新出现"],
  variants: ["Variants", "检索变体"],
  weight: ["weight", "权重"],
  noVariants: ["None. Only the question is searched.", "无，只检索问题本身。"],
  resolve: ["reading", "候选"],
  keywords: ["keywords", "关键词"],
  passage: ["{}, made up", "{}，虚构文本"],
  rejected: ["rejected", "已拒绝"],
  timings: ["Timings", "耗时"],
  total: ["{} in all", "共 {}"],
  builtin: ["Model", "内置模型"],
  llm: ["LLM", "LLM"],
  retrieve: ["Retrieve", "检索"],
  fuse: ["Fuse", "融合"],
  rerank: ["Rerank", "重排"],
  correct: ["Wrong? Correct it", "不对？改正它"],
  export: ["Export labelled turn", "导出标注样本"],
  exported: ["Saved. Turns in the file: {}", "已保存，文件中共 {} 条"],
};

export let chinese = (new URLSearchParams(location.search).get("lang") ?? navigator.language).startsWith("zh");

// A key with no entry, such as the name of a strategy, is shown as it is.
export function say(key, ...values) {
  return (WORDS[key]?.[Number(chinese)] ?? key).replaceAll("{}", () => values.shift());
}

export function switchLanguage() {
  chinese = !chinese;
  history.replaceState(null, "", `?lang=${chinese ? "zh" : "en"}`);
}

export function translatePage() {
  document.documentElement.lang = chinese ? "zh-Hans" : "en";
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-title]")) node.title = say(node.dataset.title);
}
