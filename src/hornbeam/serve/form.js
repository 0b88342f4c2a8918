// Names and values are only ever set as text or as properties, never parsed as markup.
// Fields go to the server as they were typed, and it reads them as it reads a table's cells.
const SECONDS_UNTIL_SLOW = 2;
const SECONDS_UNTIL_LOST = 60;
const MOST_FIGURES = 12;
const MOST_CHANGES = 5;
const $ = (id) => document.getElementById(id);

let layout = null;
let fields = [];
let shown = null; // the answer on the page, with the texts that it is for
let previous = null;
let underWay = new AbortController();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const typed = () => fields.map(({ input }) => input.value);
const same = (texts, others) => texts.every((text, at) => text === others[at]);

function tell(id, message) {
  $(id).textContent = message;
  reveal();
}

// On a narrow screen the result is below the fields. On a wide one it stays in sight beside them.
function reveal() {
  if (getComputedStyle($("result")).position === "sticky") $("result").scrollTop = 0;
  else $("result").scrollIntoView({ block: "nearest" });
}

// Gives the reply, or shows why there is none. It drops any earlier request, whose reply
// could otherwise arrive last.
async function ask(question) {
  underWay.abort();
  const request = (underWay = new AbortController());
  const after = (seconds, action) => setTimeout(action, 1000 * seconds);
  const timers = [
    after(SECONDS_UNTIL_SLOW, () => tell("status", "Still waiting for the server…")),
    after(SECONDS_UNTIL_LOST, () => request.abort(new Error(`${SECONDS_UNTIL_LOST} seconds passed.`))),
  ];
  $("status").textContent = $("error").textContent = "";
  try {
    const reply = await fetch("form", {
      ...(question && { method: "POST", body: JSON.stringify(question) }),
      headers: { "X-API-Key": $("key").value.trim() },
      signal: request.signal,
    });
    const content = await reply.json().catch(() => null);
    request.signal.throwIfAborted();
    if (reply.ok && content) return content;
    if (reply.status === 401) askForKey();
    else if (reply.status === 409) await open();
    else tell("error", content?.detail ?? `The server's reply could not be read (${reply.status}).`);
  } catch (error) {
    if (request === underWay) tell("error", `The server did not answer: ${error.message}`);
  } finally {
    timers.forEach(clearTimeout);
    if (request === underWay) $("status").textContent = "";
  }
  return null;
}

function askForKey() {
  $("unlock").hidden = false;
  if ($("key").value) tell("error", "That is not the server's API key.");
  $("key").focus();
}

async function open() {
  const found = await ask();
  if (!found) return;
  $("unlock").hidden = true;
  if (found.model === layout?.model) return;
  if (layout) tell("status", "The server now has another model. Check the fields, and press Predict.");
  const kept = new Map(fields.map(({ name, input }) => [name, input.value]));
  layout = found;
  shown = previous = null;
  fields = layout.fields.map((offer, at) => makeField(offer, `field-${at}`, kept.get(offer.name)));
  document.querySelector("h1").textContent = document.title = `Predict ${layout.target}`;
  $("about").textContent = `${layout.about} Leave a field empty if you don't know it.`;
  $("fields").replaceChildren(...fields.map(({ box }) => box));
  $("fill").hidden = !fields.some(({ typical }) => typical);
  $("record").hidden = false;
  $("answer").hidden = true;
}

function makeField({ name, hint, suggestions, typical }, id, value = "") {
  const input = element("input", { id, value, autocomplete: "off", spellcheck: false });
  const remark = element("small", { id: `${id}-remark` });
  const options = suggestions.map((value) => element("option", { value }));
  const box = element("div", { className: "field" },
    element("label", { htmlFor: id }, name),
    input,
    remark,
    element("small", { id: `${id}-hint` }, hint),
    element("datalist", { id: `${id}-suggestions` }, ...options));
  if (options.length) input.setAttribute("list", `${id}-suggestions`);
  input.setAttribute("aria-describedby", `${id}-remark ${id}-hint`);
  const field = { name, typical, input, remark, box };
  input.oninput = () => { showRemark(field, {}); markStale(); };
  return field;
}

function showRemark({ input, remark }, { error, read_as, warning }) {
  remark.textContent = [error, read_as, warning].filter(Boolean).join(" ");
  remark.className = error ? "error" : warning ? "warning" : "";
  input.ariaInvalid = Boolean(error);
}

function markStale() {
  $("stale").hidden = !shown || same(shown.texts, typed());
}

function fillTypical() {
  for (const { input, typical } of fields.filter(({ input }) => !input.value.trim())) {
    input.value = typical;
    input.oninput();
  }
}

async function predict() {
  const texts = typed();
  const reply = await ask({ model: layout.model, texts });
  if (!reply) return;
  // A field may have been typed in while the request was under way.
  fields.forEach((field, at) => field.input.value === texts[at] && showRemark(field, reply.remarks[at]));
  if (!reply.answer) return showFirstError();
  if (shown && !same(shown.texts, texts)) previous = shown;
  const warnings = reply.remarks.flatMap(({ warning }, at) => warning ? `${fields[at].name}: ${warning}` : []);
  shown = { ...reply.answer, texts, warnings };
  showAnswer();
}

function showFirstError() {
  const input = document.querySelector("[aria-invalid=true]");
  input?.focus();
  input?.scrollIntoView({ block: "center" });
}

function showAnswer() {
  const verdict = (answer) => ({ name: layout.target, text: answer.verdict, bar: null });
  const earlier = new Map(previous?.figures.map(({ name, text }) => [name, text]));
  const rows = shown.figures.slice(0, MOST_FIGURES).map((each) => row(each, 0, earlier.get(each.name)));
  if (previous) rows.unshift(row(verdict(shown), 0, previous.verdict));
  $("verdict").textContent = `${layout.target}: ${shown.verdict}`;
  $("warnings").textContent = shown.warnings.join("\n");
  $("comparison").hidden = !previous;
  $("figures").replaceChildren(...rows);
  $("rule").textContent = shown.rule;
  $("changes").textContent = previous ? `Changed: ${changes()}.` : "";
  $("reasons-title").textContent = `Reasons for the ${shown.measure}`;
  $("reasons").replaceChildren(...shown.reasons.map((reason) => row(reason, 50)));
  $("note").textContent = shown.note;
  $("answer").hidden = false;
  markStale();
  reveal();
}

// The bar starts at `origin`, a percentage of its cell's width.
function row({ name, value, text, bar }, origin, earlier) {
  const width = (100 - origin) * Math.abs(bar);
  const style = `width: ${width}%; margin-left: ${bar < 0 ? origin - width : origin}%`;
  const drawn = element("div", { style, className: bar < 0 ? "lowers" : "" });
  return element("tr", {},
    element("th", { scope: "row", colSpan: bar === null ? 2 : 1 },
      name, element("span", { className: "value" }, value ? ` ${value}` : "")),
    ...(bar === null ? [] : [element("td", { className: "bar" }, drawn)]),
    element("td", {}, text),
    ...(earlier === undefined ? [] : [element("td", { className: "previous" }, earlier)]));
}

function changes() {
  const all = fields.flatMap(({ name }, at) => {
    const [from, to] = [previous, shown].map(({ texts }) => texts[at] || "empty");
    return from === to ? [] : `${name} from ${from} to ${to}`;
  });
  const rest = all.splice(MOST_CHANGES);
  return [...all, ...(rest.length ? [`and ${rest.length} more`] : [])].join("; ");
}

$("unlock").onsubmit = (event) => { event.preventDefault(); open(); };
$("record").onsubmit = (event) => { event.preventDefault(); predict(); };
$("fill").onclick = fillTypical;
open();
