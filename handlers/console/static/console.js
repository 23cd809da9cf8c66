// The console's forms are sent to Pawl's own API, and its pages are read again when an event arrives.
//
// On a form or a button:
//   data-op       "METHOD /path", where {name} is filled from a field named ":name"
//   data-body     JSON that the fields are laid over
//   data-go       where to go afterwards; {a.b} is filled from the reply
//   data-done     what to say afterwards, likewise
//   data-show     the same, in a dialog
//   data-if       a part of the reply; if it is false, a dialog says data-else instead
//   data-saved    the id of a form that must have no unsaved typing
//   data-confirm  a question to ask first
//   data-preview  what to say of a dry run, before going ahead
// A field's name is its path in the body. "?name" goes in the query, and "." is the whole body.
// A field's data-taken lists names that are in use, and are not replaced without asking.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
// A form's field hides the form's own property of that name, and some fields are named dataset.
const data = (element) => Reflect.get(element instanceof HTMLFormElement ? HTMLElement.prototype : element, "dataset", element);
const dig = (value, path) => path.split(".").reduce((inner, name) => inner?.[name], value);
const fill = (text, values, write = String) => text.replace(/{([\w.]+)}/g, (_, path) => write(dig(values, path) ?? ""));
const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");

// Reading forms

const readers = {
  number: Number,
  list: (text) => text.split(/[,\n]/).map((item) => item.trim()).filter(Boolean),
  lines: (text) => text.split("\n").map((item) => item.trim()).filter(Boolean),
  json: (text) => JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : value)), // no number is rounded
};

function put(body, path, value) {
  const names = path.split(".");
  const last = names.pop();
  const parent = names.reduce((inner, name) => (inner[name] ??= {}), body);
  if (last.endsWith("[]")) (parent[last.slice(0, -2)] ??= []).push(...(value === undefined ? [] : [value]));
  else parent[last] = value;
}

// A browser turns a textarea's line ends into \n, and drops an input's.
const untouched = (field) => field.matches("textarea, input:not([type])") && field.value === field.defaultValue.replace(/\r\n?|\n/g, field.type === "textarea" ? "\n" : "");

function textOf(field) {
  if (untouched(field)) return field.defaultValue;
  return field.defaultValue?.includes("\r\n") ? field.value.replaceAll("\n", "\r\n") : field.value;
}

async function valueOf(field) {
  if (field.type === "file") {
    return Promise.all([...field.files].map(async (file) => ({ name: file.name, text: await file.text() })));
  }
  if (field.type === "checkbox" && !field.hasAttribute("value")) return field.checked;
  if (["checkbox", "radio"].includes(field.type) && !field.checked) return undefined;
  if (field.value === "" && !("keep" in field.dataset)) return undefined;
  try {
    return (readers[field.dataset.type] ?? String)(textOf(field));
  } catch (error) {
    throw new Error(`${field.labels[0]?.firstChild.textContent.trim() ?? field.name} is not valid JSON: ${error.message}`, { cause: error });
  }
}

async function requestOf(source, submitter) {
  const [method, pattern] = (submitter?.dataset.op ?? data(source).op).split(" ");
  const request = { method, names: {}, query: new URLSearchParams(), body: JSON.parse(data(source).body ?? "null") };
  for (const field of [...(source.elements ?? [])].filter(({ name }) => name)) {
    const rest = field.name.slice(1);
    if (field.name === ".") {
      request.raw = field.files?.[0] ?? textOf(field);
      if (field.files) request.query.set("filename", request.raw.name);
    } else if (field.name[0] === ":") {
      request.names[rest] = field.value.trim();
      if (JSON.parse(field.dataset.taken ?? "[]").includes(request.names[rest])) request.replaces = request.names[rest];
    } else if (field.dataset.type === "lines" && untouched(field)) {
      continue; // data-body has its items, and one may span lines
    } else {
      const value = await valueOf(field);
      if (field.name[0] !== "?") put((request.body ??= {}), field.name, value);
      else if (value !== undefined) request.query.set(rest, value);
    }
  }
  if (submitter?.dataset.body) request.body = { ...request.body, ...JSON.parse(submitter.dataset.body) };
  return { ...request, path: fill(pattern, request.names, encodeURIComponent) };
}

async function send({ method, path, query, body, raw }) {
  const headers = { "Pawl-Console": "1", ...(raw === undefined && { "Content-Type": "application/json" }) };
  const response = await fetch(query.size ? `${path}?${query}` : path, { method, headers, body: raw ?? (body && JSON.stringify(body)) });
  if (response.status === 401) location.reload();
  return { ok: response.ok, reply: response.status === 204 ? {} : await response.json() };
}

// Speaking

function toast(text, tone = "") {
  const note = Object.assign(document.createElement("div"), { className: `toast ${tone}`, textContent: text });
  $("#toasts").replaceChildren(note);
  $("#toasts").hidePopover();
  $("#toasts").showPopover(); // which puts it above any dialog
  setTimeout(() => note.remove(), tone ? 9000 : 4000);
}

function ask(text, yes, rows = []) {
  const dialog = $("#ask");
  $("p", dialog).textContent = text;
  $("[value=yes]", dialog).textContent = yes ?? "Close";
  $("[value=no]", dialog).hidden = !yes;
  $("tbody", dialog).replaceChildren();
  $("table", dialog).hidden = rows.length === 0;
  for (const { input, expected } of rows) {
    const row = $("tbody", dialog).insertRow();
    for (const cell of [input, [expected ?? []].flat().join(" or ")]) row.insertCell().textContent = cell.slice(0, 200);
  }
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

// Acting

// leave never settles, so that its form stays busy, and cannot be sent twice, until the next page shows.
function leave(address) {
  location.assign(address);
  addEventListener("pageshow", () => location.reload()); // back from the browser's cache
  return new Promise(() => {});
}

async function carryOut(source, submitter) {
  const options = { ...data(source), ...submitter?.dataset };
  const label = (submitter ?? source).textContent.trim();
  const request = await requestOf(source, submitter);
  if (request.replaces && !(await ask(`There is already one named ${request.replaces}. This replaces it, with all of its settings.`, "Replace it"))) return;
  if (options.confirm && !(await ask(options.confirm, label))) return;
  if (options.preview) {
    const { ok, reply } = await send({ ...request, query: new URLSearchParams([...request.query, ["dry_run", "true"]]) });
    if (!ok) throw new Error(reply.line ? `Line ${reply.line}: ${reply.detail.replace(/^line \d+: /, "")}` : reply.detail);
    if (!(await ask([fill(options.preview, reply), ...(reply.read?.notes ?? [])].join("\n"), label, reply.preview))) return;
  }
  let { ok, reply } = await send(request);
  if (reply.code === "confirmation_required") {
    const hints = (reply.details?.hints ?? []).map(sentence);
    if (!(await ask([sentence(reply.detail.replace(/: send confirmed.*/, "")), ...hints].join("\n"), label))) return;
    ({ ok, reply } = await send({ ...request, body: { ...request.body, confirmed: true } }));
  }
  if (!ok) throw new Error(reply.detail);
  source.closest("dialog")?.close();
  for (const field of $$("[data-dirty]", source)) delete field.dataset.dirty;
  if (options.if && !dig(reply, options.if)) return ask(options.else);
  if (options.show) await ask(fill(options.show, reply));
  if (options.go) return leave(fill(options.go, { ...reply, ...request.names }, encodeURIComponent));
  if ("reset" in options) source.reset();
  if (options.done) toast(fill(options.done, reply));
}

async function act(source, submitter) {
  if (source.ariaBusy) return; // a second click
  source.ariaBusy = "true";
  $(".trouble", source)?.remove();
  try {
    await carryOut(source, submitter);
  } catch (error) {
    const text = error instanceof TypeError ? "Pawl could not be reached. Nothing may have been saved: try again." : sentence(error.message);
    const note = Object.assign(document.createElement("p"), { className: "trouble", role: "alert", textContent: text });
    if (source.closest("dialog")) $(".buttons", source).before(note);
    else toast(text, "bad");
  } finally {
    await refresh();
    source.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  if (!data(event.target).op) return;
  event.preventDefault();
  if (event.submitter?.ariaDisabled !== "true") act(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button, a[aria-disabled]");
  // The second half of a double click lands on whatever the first has put there: the next suggestion, or a price.
  if (event.detail > 1) return button && event.preventDefault();
  if (event.target.matches("dialog")) event.target.close(); // on its backdrop
  if (!button) return;
  if (button.dataset.saved && $(`#${button.dataset.saved} [data-dirty]`)) {
    toast("Save what you have typed first.");
  } else if (button.ariaDisabled === "true") {
    event.preventDefault();
    toast(button.title);
  } else if (button.dataset.open) {
    document.getElementById(button.dataset.open).showModal();
  } else if ("close" in button.dataset) {
    button.closest("dialog").close();
  } else if (button.dataset.prefer) {
    const [name, value] = button.dataset.prefer.split("=");
    localStorage[name] = document.documentElement.dataset[name] = value;
  } else if (button.dataset.op && button.type === "button") {
    act(button);
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "auto" in data(target.form)) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey) || !event.target.form) return;
  event.preventDefault();
  $("button:not([type=button])", event.target.form)?.click();
});

document.addEventListener("input", async ({ target }) => {
  target.dataset.dirty = "";
  if (!target.dataset.diff) return;
  const typed = target.value;
  const response = await fetch("/diff", { method: "POST", body: JSON.stringify({ before: target.dataset.before, after: typed }) }).catch(() => undefined);
  const pieces = response?.ok && (await response.text());
  if (pieces && target.value === typed) document.getElementById(target.dataset.diff).innerHTML = pieces; // the server has escaped it
});

// Staying current

// morph makes a node like another, and leaves alone whatever a person has opened or is typing in.
function morph(node, next) {
  if (node.nodeName !== next.nodeName || node.id !== next.id) return node.replaceWith(next);
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = next.nodeValue);
  if (node.matches("dialog[open], form:has([data-dirty]):not([data-auto], [data-follows])")) return;
  if (node.matches("[data-dirty]") && !(node.type === "checkbox" && node.form?.matches("[data-auto]"))) return;
  if (data(node).price && data(node).for === data(next).for && (data(node).price !== data(next).price || node.matches(".moved"))) next.classList.add("moved");
  for (const { name } of [...node.attributes]) if (!next.hasAttribute(name) && !["open", "aria-busy"].includes(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  morphChildren(node, [...next.childNodes]);
  if (node.matches("input[type=checkbox]")) node.checked = node.defaultChecked;
  else if (node.matches("select")) node.selectedIndex = Math.max(0, [...node.options].findIndex((option) => option.defaultSelected));
  else if (node.matches("textarea, input:not([type=file], [type=radio])") && !untouched(node)) node.value = node.defaultValue;
}

const keyOf = (node) => node.id || node.querySelector?.("form[id], dialog[id]")?.id;

// morphChildren pairs nodes by id where it can, so that a form survives what comes and goes above it.
function morphChildren(parent, wanted) {
  const keys = new Set(wanted.map(keyOf).filter(Boolean));
  const kept = new Map([...parent.childNodes].map((child) => [keyOf(child), child]).filter(([key]) => keys.has(key)));
  let at = parent.firstChild;
  const step = () => {
    const passed = at;
    at = at.nextSibling;
    return passed;
  };
  for (const child of wanted) {
    const twin = kept.get(keyOf(child));
    while (twin && !kept.has(keyOf(at))) step().remove();
    if (twin && twin !== at) morph(parent.insertBefore(twin, at), child);
    else if (twin || (at && !kept.has(keyOf(at)))) morph(step(), child);
    else parent.insertBefore(child, at);
  }
  while (at) step().remove();
}

let latest = 0;
let newest;

// refresh settles once the page is as new as when it was called, even if a later read is what shows that.
const refresh = () => (newest = reread(++latest));

async function reread(mine) {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => undefined);
  const page = response && new DOMParser().parseFromString(await response.text().catch(() => ""), "text/html");
  if (mine !== latest) return newest;
  $("#offline").hidden = Boolean(page && $("main", page));
  if (response?.redirected) return location.assign(response.url);
  if (!page || !$("main", page)) return;
  localise(page);
  morph($("main"), $("main", page));
  morph($("#inbox"), $("#inbox", page));
}

function localise(page) {
  const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  for (const time of $$("time", page)) {
    const date = new Date(time.dateTime);
    const minutes = (date - Date.now()) / 60000;
    const [amount, unit] = Math.abs(minutes) < 60 ? [minutes, "minute"] : Math.abs(minutes) < 1440 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
    time.title = date.toLocaleString();
    if (time.closest(".exact")) continue;
    if (Math.abs(minutes) > 14 * 1440) time.textContent = date.toLocaleDateString("en-GB", { dateStyle: "medium" });
    else time.textContent = Math.abs(minutes) < 1 ? "just now" : relative.format(Math.round(amount), unit);
  }
}

// A browser allows few connections to one server, so only a tab that is in view holds one.
function follow() {
  let stream;
  let stale = false;
  let reading = false;
  // However fast events come, one read is under way at a time, and one more follows the last of them.
  const catchUp = async () => {
    stale = true;
    if (reading || document.hidden) return;
    for (reading = true; stale; await refresh()) {
      await new Promise((resolve) => setTimeout(resolve, 150));
      stale = false;
    }
    reading = false;
  };
  const listen = () => {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource($("main").dataset.follow);
    stream.onmessage = stream.onerror = catchUp;
  };
  document.addEventListener("visibilitychange", listen);
  addEventListener("pagehide", () => stream?.close());
  setInterval(catchUp, 15000); // runs are not events
  listen();
}

// A dialog stands still while it is open.
document.addEventListener("close", () => $("[aria-busy]") || refresh(), true);

localise(document);
for (const here of $$("nav > [aria-current]")) here.parentElement.scrollLeft = here.offsetLeft - innerWidth / 3; // on a phone
if ($("main")?.dataset.follow) follow();
