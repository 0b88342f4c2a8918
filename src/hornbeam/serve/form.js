// Names and values are only ever set as text or as properties, never parsed as markup.
const SUGGESTED_CATEGORIES = 1000;
const $ = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Gives the reply, or shows why there is none.
async function ask(path, options) {
  $("error").textContent = "";
  try {
    const reply = await fetch(path, { ...options, headers: { "X-API-Key": $("key").value.trim() } });
    if (reply.ok) return await reply.json();
    if (reply.status === 401) {
      $("unlock").hidden = false;
      $("error").textContent = $("key").value ? "That is not the server's API key." : "";
      return null;
    }
    const { detail } = await reply.json();
    $("error").textContent = Array.isArray(detail) ? detail[0].msg : detail;
  } catch (error) {
    $("error").textContent = `The server did not answer: ${error.message}`;
  }
  return null;
}

function field(column, position) {
  const input = element("input", { autocomplete: "off" });
  const label = element("label", {}, column.name, input);
  if (column.kind === "number") Object.assign(input, { type: "number", step: "any" });
  if (column.kind === "date") input.placeholder = "2024-03-31 18:30";
  if (column.kind === "category") {
    const suggested = column.categories.slice(0, SUGGESTED_CATEGORIES);
    const options = suggested.map((value) => element("option", { value }));
    label.append(element("datalist", { id: `categories-${position}` }, ...options));
    input.setAttribute("list", `categories-${position}`);
    input.placeholder = suggested.slice(0, 3).join(", ") + (suggested.length > 3 ? ", …" : "");
  }
  return label;
}

function valueOf(input) {
  if (input.value === "") return null;
  return input.type === "number" ? input.valueAsNumber : input.value;
}

async function predict(model) {
  const inputs = $("fields").querySelectorAll("input");
  const record = Object.fromEntries(model.schema.map(({ name }, i) => [name, valueOf(inputs[i])]));
  $("answer").hidden = true;
  const answer = await ask("predict", { method: "POST", body: JSON.stringify(record) });
  if (!answer) return;
  const { label, probabilities, unseen = {} } = answer;
  $("label").textContent = `${model.target}: ${label}`;
  const rows = Object.entries(probabilities)
    .sort((a, b) => b[1] - a[1])
    .map(([name, value]) => element("tr", {},
      element("th", { scope: "row" }, name),
      element("td", {}, element("progress", { value })),
      element("td", {}, `${(100 * value).toFixed(1)}%`)));
  $("probabilities").replaceChildren(...rows);
  $("unseen").textContent = Object.entries(unseen)
    .map(([name, value]) => `Training never saw “${value}” in ${name}, so it counts as missing.`)
    .join(" ");
  $("answer").hidden = false;
  $("answer").scrollIntoView({ block: "nearest" });
}

async function open() {
  const model = await ask("model");
  if (!model) return;
  document.querySelector("h1").textContent = document.title = `Predict ${model.target}`;
  $("about").textContent = `A ${model.provenance.learner} model, trained on ` +
    `${model.provenance.rows.toLocaleString("en")} rows. Leave a field empty if you don't know it.`;
  $("fields").replaceChildren(...model.schema.map(field));
  $("record").onsubmit = (event) => { event.preventDefault(); predict(model); };
  $("record").hidden = false;
  $("unlock").hidden = true;
}

$("unlock").onsubmit = (event) => { event.preventDefault(); open(); };
open();
