// Renders openapi.json.

import { address, byId, call, element } from "./page.js";

const api = await call("openapi.json");
const nameOf = (schema) => schema.$ref.split("/").at(-1);
const resolved = (schema) => (schema?.$ref ? api.components.schemas[nameOf(schema)] : schema);
const bodyOf = (holder) => resolved(holder?.content?.["application/json"]?.schema);

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  return schema.type === "array" ? `[${typeOf(schema.items ?? {})}]` : (schema.type ?? "any");
}

function table(heading, rows) {
  const cells = ([name, ...rest]) => [element("code", "", name), ...rest].map((cell) => element("td", "", cell));
  const lines = rows.map((row) => element("tr", "", ...cells(row)));
  return rows.length > 0 && element("div", "", element("h3", "", heading), element("table", "", ...lines));
}

function fields(heading, schema, markRequired) {
  const row = ([name, field]) => {
    const required = markRequired && schema.required?.includes(name) ? ", required" : "";
    return [name, element("small", "", typeOf(field) + required), field.description];
  };
  return table(heading, Object.entries(schema?.properties ?? {}).map(row));
}

const choices = (heading, schema) => element("div", "", element("h3", "", heading), schema.enum.join(", "));

function command(path, example) {
  const key = api.security ? ' -H "Authorization: Bearer $QUERYLIFT_API_KEY"' : "";
  const body = `-H 'Content-Type: application/json'${key} \\\n  -d '${JSON.stringify(example)}'`;
  return element("pre", "", `curl ${address(path.slice(1))} ${body}`);
}

const card = (title, ...parts) => element("section", "card", element("h2", "", element("code", "", title)), ...parts);

for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, { description, requestBody, responses }] of Object.entries(methods)) {
    const request = bodyOf(requestBody);
    const parts = [fields("Request", request, true), fields("Response", bodyOf(responses[200]))];
    const example = request?.examples && command(path, request.examples[0]);
    byId("routes").append(card(`${method.toUpperCase()} ${path}`, element("p", "", description), ...parts, example));
  }
}
const errors = Object.entries(api.paths["/v1/search"].post.responses).filter(([code]) => code >= 400);
const types = Object.entries(api.components.schemas).filter(([name]) => !name.endsWith("Request"));
byId("routes").append(
  card("Errors", table('{"error": "..."}', errors.map(([code, { description }]) => [code, "", description]))),
  card("Types", ...types.map(([name, type]) => (type.enum ? choices(name, type) : fields(name, type)))),
);
