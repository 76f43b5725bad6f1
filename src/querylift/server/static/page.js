// What both pages need. Text only ever becomes a text node, and the content security policy refuses any other way.

export const byId = (id) => document.getElementById(id);

export function element(name, classes, ...children) {
  const node = document.createElement(name);
  if (classes) node.className = classes;
  node.append(...children.filter(Boolean));
  return node;
}

// Relative, so that it works under a proxy's prefix, and without any password in the address, which fetch refuses.
export const address = (path) => new URL(path, location.origin + location.pathname).href;

export async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(path), body ? post : {});
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
