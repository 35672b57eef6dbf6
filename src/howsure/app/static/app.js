// The form is the page's whole state. It is kept in the address, and sent to the server as one input.
const $id = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const main = document.querySelector("main");
const form = $id("form");
const narrow = matchMedia("(max-width: 36rem)");
const FORMAT = { v: "2" };

// ---- The form's values

function values() {
  const found = {};
  for (const [key, value] of new FormData(form)) {
    if (value.trim()) found[key] = key in found ? `${found[key]}\n${value}` : value;
  }
  for (const { dataset } of all(".field")) {
    if (dataset.default && found[dataset.key] === dataset.default) delete found[dataset.key];
  }
  return found;
}

const valueOf = (key) => values()[key] ?? $id(`${key}-field`)?.dataset.default ?? "";
const linesOf = (key) => valueOf(key).split("\n").filter(Boolean);

// A key that has no field on this page is kept in a hidden input, for the pages that have.
function setValue(key, value) {
  const inputs = all("[name]", form).filter((input) => input.name === key);
  if (!inputs.length) form.append(make("input", { type: "hidden", name: key, value }));
  inputs.forEach((input, position) => {
    if (input.type === "checkbox") input.checked = input.value === value;
    else input.value = position ? "" : value;
  });
}

const address = (page, held) => `?${new URLSearchParams({ page, ...FORMAT, ...held })}`;

// The tokens of this tab's uploads, by file name. They are in no link, so a link shares no file.
const tokens = () => JSON.parse(sessionStorage.getItem("howsure-files") ?? "{}");
const keepTokens = (kept) => sessionStorage.setItem("howsure-files", JSON.stringify(kept));

function state() {
  const held = values();
  const names = Object.values(held).flatMap((value) => value.split("\n"));
  const files = Object.fromEntries(Object.entries(tokens()).filter(([name]) => names.includes(name)));
  return { values: { ...held, page: main.dataset.page }, files, ...(narrow.matches && { narrow: true }) };
}

// ---- Showing the form

function arrange() {
  const held = values();
  const hasFile = main.dataset.fileKey in held;
  for (const field of all(".field")) {
    const [other, ...shownFor] = field.dataset.when?.split(" ") ?? [];
    const isChosen = !other || (shownFor.includes(valueOf(other)) && !$id(`${other}-field`).hidden);
    field.hidden = !isChosen || !field.querySelector("[name]") || field.dataset.source === (hasFile ? "typed" : "file");
  }
  foldSpareFields();
  for (const group of all(".group")) group.hidden = !group.querySelector(".field:not([hidden])");
  for (const box of all(".box")) {
    const text = box.querySelector("[type=text]").value;
    box.classList.toggle("has-unit", /[%a-z/]/.test(text));
    all("[type=range]", box).forEach((slider) => (slider.value = parseFloat(text)));
  }
  all(".files").forEach(listFiles);
  const example = valueOf("example").split(" ");
  $id("example").hidden = !held.example;
  const here = address(main.dataset.page, held);
  if (here !== location.search) history.replaceState(null, "", here);
  const own = Object.entries(held).filter(([key]) => ![...example, "example", "sort", "start"].includes(key));
  for (const link of all("nav a")) {
    const { page } = link.dataset;
    link.href = own.length ? address(page, Object.fromEntries(own)) : `?page=${page}`;
  }
}

// Pickers that the file at hand does not need wait under "More about the file".
const usualPlaces = new Map();
function foldSpareFields() {
  const focused = document.activeElement;
  for (const field of all(".field")) {
    const isSpare = Boolean(field.querySelector("[data-spare]"));
    if (isSpare && !usualPlaces.has(field)) {
      usualPlaces.set(field, new Comment());
      field.replaceWith(usualPlaces.get(field));
      document.querySelector(".group details .fields").append(field);
    } else if (!isSpare && usualPlaces.has(field)) {
      usualPlaces.get(field).replaceWith(field);
      usualPlaces.delete(field);
    }
  }
  if (focused !== document.activeElement) focused.focus();
}

function listFiles(list) {
  const field = list.closest(".field");
  const names = linesOf(field.dataset.key);
  field.querySelector(".add").hidden = !names.length;
  if (field.dataset.key === "file") field.querySelector("label").textContent = [field.dataset.label, "Your file"][names.length] ?? "Your files";
  // A list that is made anew under the pointer would swallow the click.
  if (list.dataset.names === names.join("\n")) return;
  list.dataset.names = names.join("\n");
  list.replaceChildren(...names.map((name) => {
    const item = make("li", { textContent: name });
    const onclick = () => removeFile(field.dataset.key, name);
    item.append(make("button", { type: "button", textContent: "Remove", ariaLabel: `Remove ${name}`, onclick }));
    return item;
  }));
}

function showFault(fault) {
  $id("fault")?.remove();
  all("[aria-errormessage]").forEach((input) => ["aria-invalid", "aria-errormessage"].forEach((name) => input.removeAttribute(name)));
  const field = fault && $id(`${fault.key}-field`);
  if (!field) return;
  const note = make("p", { id: "fault", className: fault.is_prompt ? "prompt" : "fault", textContent: fault.text });
  for (const reading of fault.readings ?? []) {
    const onclick = () => (setValue(fault.key, reading), edited(field));
    note.append(make("button", { type: "button", textContent: reading, onclick }));
  }
  field.append(note);
  field.closest("details")?.setAttribute("open", "");
  if (fault.is_prompt) return;
  $id(fault.key)?.setAttribute("aria-invalid", "true");
  $id(fault.key)?.setAttribute("aria-errormessage", "fault");
}

const fieldAtFault = () => $id("fault")?.closest(".field");

// Each field that the answer asks for gets a button, as it may be folded away or out of sight.
function showWays() {
  const said = $id("answer").innerText;
  const named = all(".field:not([hidden])").filter(({ dataset }) => said.includes(`“${dataset.label}”`));
  const fields = [...new Set([fieldAtFault(), ...named])].filter(Boolean);
  $id("ways").replaceChildren(...fields.map((field) =>
    make("button", { type: "button", textContent: `Go to “${field.dataset.label}”`, onclick: () => goTo(field) })));
}

function goTo(field) {
  field.closest("details")?.setAttribute("open", "");
  field.querySelector("select, textarea, input:not([type=hidden], [type=range])")?.focus({ preventScroll: true });
  field.scrollIntoView({ block: "center" });
}

// ---- Asking, and showing the answer

let asked = 0;
let lastAsked, typing, ticking, uploadFault;
const lastParts = {};

function wait(doing) {
  const start = Date.now();
  clearInterval(ticking);
  main.classList.toggle("waiting", Boolean(doing));
  $id("progress").hidden = true;
  if (!doing) return;
  ticking = setInterval(() => {
    $id("progress").hidden = false;
    $id("progress").textContent = $id("verdict").firstChild.textContent = `${doing}… ${Math.round((Date.now() - start) / 1000)} s`;
  }, 1000);
}

function ask() {
  clearTimeout(typing);
  arrange();
  const now = JSON.stringify(state());
  if (now === lastAsked || !Shiny.shinyapp?.isConnected()) return;
  lastAsked = now;
  wait("Working");
  Shiny.setInputValue("form", { ...state(), number: ++asked });
}

function showPart(id, html) {
  const part = $id(id);
  const focused = part.contains(document.activeElement) && document.activeElement;
  const isField = part.matches(".field");
  // A field is not made anew while it is typed in, nor from values that have changed since.
  if (html === lastParts[id] || (isField && (JSON.stringify(state()) !== lastAsked || focused.matches?.("input:not([type=checkbox])")))) return;
  const controls = () => all("select, input, button", part);
  const position = controls().indexOf(focused);
  const wasOpen = all("details", part).map((each) => each.open);
  part.innerHTML = lastParts[id] = html;
  all("details", part).forEach((each, index) => (each.open = wasOpen[index] ?? each.open));
  controls()[position]?.focus({ preventScroll: true });
}

Shiny.addCustomMessageHandler("update", (update) => {
  if (update.number !== asked) return;
  Object.entries(update.parts).forEach(([id, html]) => showPart(id, html));
  arrange();
  if (!("fault" in update)) return;
  wait(null);
  showFault(uploadFault ?? update.fault);
  const headline = document.querySelector("#answer .hs-headline");
  if (uploadFault && headline.lastElementChild) {
    headline.lastElementChild.textContent = uploadFault.text;
    delete lastParts.answer;
  }
  showWays();
  $id("verdict").className = headline.className.replace("hs-headline", "");
  $id("verdict").firstChild.textContent = headline.textContent;
});

// ---- Editing

// An example's values are about the example. They go once the visitor brings a case of their own.
function leaveExample(field) {
  if (!valueOf("example")) return;
  const isOwnCase = "subject" in field.dataset;
  const isPriorBox = (key) => Boolean($id(`${key}-field`)?.dataset.when?.startsWith("prior_kind"));
  let left = valueOf("example").split(" ").filter((key) => key !== field.dataset.key);
  // The prior is the visitor's once they have set all its boxes, or any where it is the subject.
  if (isPriorBox(field.dataset.key) && (isOwnCase || !left.some(isPriorBox))) {
    left = left.filter((key) => key !== "prior_kind" && !isPriorBox(key));
  }
  setValue("example", isOwnCase ? "" : left.join(" "));
  const cleared = left
    .filter((key) => isOwnCase && $id(`${key}-field`) && !key.endsWith("_design"))
    .map((key) => [key, valueOf(key), $id(`${key}-field`).dataset]);
  if (!cleared.length) return;
  cleared.forEach(([key, , { default: blank }]) => setValue(key, blank));
  $id("cleared").hidden = false;
  $id("cleared").firstChild.textContent = `The example's values are cleared: ${cleared.map(([, , { label }]) => label).join(", ")}.`;
  $id("cleared").lastChild.onclick = () => {
    cleared.forEach(([key, value, { default: blank }]) => valueOf(key) === blank && setValue(key, value));
    $id("cleared").hidden = true;
    ask();
  };
}

function edited(field, delay = 0) {
  leaveExample(field);
  const pair = field.dataset.key === "count" && !delay && valueOf("count").match(/^\s*([\d,]+)\s*(?:\/|\t|(?:out )?of|in)\s*([\d,]+)\s*$/);
  if (pair) ["count", "size"].forEach((key, index) => setValue(key, pair[index + 1]));
  // Events are values of the outcome column, so they go when it does.
  if (field.dataset.key === "pick_outcome" && !valueOf("pick_outcome")) ["pick_event", "pick_non_event"].forEach((key) => setValue(key, ""));
  // Counts that were typed on another page are out of date now.
  if ("counts" in field.dataset) all("input[data-counts]").forEach((input) => input.remove());
  setValue("start", "");
  delete lastParts[field.id];
  arrange();
  clearTimeout(typing);
  if (delay) typing = setTimeout(ask, delay);
  else ask();
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target, inputType }) => {
  if (target.type === "range") target.nextElementSibling.value = target.value;
  if (target.type !== "file") edited(target.closest(".field"), inputType === "insertFromPaste" ? 0 : 250);
});
form.addEventListener("change", ({ target }) => (target.type === "file" ? upload(target) : edited(target.closest(".field"))));
narrow.addEventListener("change", ask);

// ---- Files

function forget(names) {
  const kept = tokens();
  for (const name of names.filter((each) => each in kept)) {
    fetch(`upload?${new URLSearchParams({ token: kept[name] })}`, { method: "DELETE" }).catch(() => {});
    delete kept[name];
  }
  keepTokens(kept);
}

function removeFile(key, name) {
  uploadFault = null;
  forget([name]);
  setValue(key, linesOf(key).filter((each) => each !== name).join("\n"));
  if (key === main.dataset.fileKey && !valueOf(key)) {
    const prefix = key === "file" ? "pick_" : `${key}_`;
    Object.keys(values()).filter((each) => each.startsWith(prefix) || each === "control").forEach((each) => setValue(each, ""));
  }
  ask();
}

async function upload(input) {
  const field = input.closest(".field");
  const { key } = field.dataset;
  const [files, before] = [[...input.files], linesOf(key)];
  // Emptied, the input reports the same file when it is chosen again after an edit.
  input.value = "";
  if (!files.length) return;
  const names = input.id || valueOf("example").split(" ").includes(key) ? [] : [...before];
  const taken = all(".files").flatMap((list) => (list.closest(".field") === field ? [] : list.dataset.names.split("\n")));
  asked += 1;
  uploadFault = lastAsked = null;
  wait("Sending the file");
  if (input.id) forget(before);
  for (const file of files) {
    let name = file.name.trim();
    for (let copy = 2; [...names, ...taken].includes(name); copy += 1) name = file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
    names.push(name);
    forget([name]);
    try {
      if (file.size > Number(main.dataset.mostBytes)) throw new RangeError(main.dataset.tooLarge);
      const reply = await fetch(`upload?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
      if (!reply.ok) throw new RangeError(reply.status === 400 ? await reply.text() : `The server refused the file (${reply.status}).`);
      const token = await reply.text();
      keepTokens({ ...tokens(), [name]: token });
    } catch (error) {
      uploadFault = { key, text: error instanceof RangeError ? error.message : "The file could not be sent. Try again." };
    }
  }
  // Where the table stands in one file says nothing about another.
  if (key === "file" && before.length && names[0] !== before[0]) {
    ["sheet", "header", "encoding", "totals"].forEach((name) => setValue(`pick_${name}`, ""));
  }
  setValue(key, names.join("\n"));
  edited(field);
}

async function download(name, copies) {
  const status = (text, className) => Object.assign($id("download-status") ?? {}, { textContent: text, className, hidden: !text });
  const slow = setTimeout(() => status("Preparing the download…", "prompt"), 1000);
  status("", "");
  try {
    const reply = await fetch(`download/${name}`, { method: "POST", body: JSON.stringify(state()) });
    if (!reply.ok) throw new RangeError(reply.status === 400 ? await reply.text() : `The server refused it (${reply.status}).`);
    if (copies && navigator.clipboard) {
      await navigator.clipboard.writeText(await reply.text());
      return status("Copied.", "prompt");
    }
    const href = URL.createObjectURL(await reply.blob());
    make("a", { href, download: `howsure-${name}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    status("", "");
  } catch (error) {
    status(`The download failed. ${error instanceof RangeError ? error.message : "The server cannot be reached."}`, "fault");
  } finally {
    clearTimeout(slow);
  }
}

main.addEventListener("click", ({ target }) => {
  const { sort, start, download: name } = target.dataset;
  if (target.closest("#verdict") && fieldAtFault()) goTo(fieldAtFault());
  else if (target.closest("#verdict")) $id("answer").scrollIntoView();
  if (name) download(name, "copy" in target.dataset);
  if (sort === undefined && start === undefined) return;
  setValue("sort", sort ?? valueOf("sort"));
  setValue("start", start ?? "");
  ask();
});

// ---- The connection

$(document).on("shiny:sessioninitialized", ask);
$(document).on("shiny:disconnected", () => {
  wait(null);
  main.classList.add("waiting");
  $id("connection").hidden = false;
  $id("connection").textContent = asked
    ? "The connection to howsure is lost. Trying again; what you typed is kept."
    : "This page cannot connect to howsure. A proxy must pass on WebSockets and the Host header.";
  // The address holds the form, so loading it again loses nothing.
  const retry = () => fetch("static/icon.svg", { cache: "no-store" }).then((reply) => reply.ok && location.reload(), () => {});
  if (asked) setInterval(retry, 2000);
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
new IntersectionObserver(([{ isIntersecting }]) => main.classList.toggle("scrolled", !isIntersecting)).observe($id("answer"));

for (const group of all("details.group")) group.open = all(".field", group).some(({ dataset }) => dataset.key in values());
arrange();
