// Keeps the address in step with the form, shows errors beside their fields, and sends uploads.
const main = document.querySelector("main");
const fileInput = document.getElementById("file");

function showFault(key, text, kind) {
  document.querySelectorAll(`.fault.${kind}`).forEach((note) => note.remove());
  document.querySelectorAll(`[aria-errormessage=${kind}]`).forEach((input) => {
    ["aria-invalid", "aria-errormessage"].forEach((name) => input.removeAttribute(name));
  });
  if (!text) return;
  const place = [`pick_${key}`, key, fileInput?.value ? "file" : "data"]
    .map((each) => [...document.querySelectorAll("[data-key]")].find((box) => box.dataset.key === each))
    .find((box) => box && !box.closest("[hidden]"));
  if (!place) return;
  const note = Object.assign(document.createElement("p"), { className: `fault ${kind}`, id: kind, textContent: text });
  note.setAttribute("role", "alert");
  place.append(note);
  place.closest("details")?.setAttribute("open", "");
  place.querySelectorAll("input[type=text], input[type=file], textarea, select").forEach((input) => {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-errormessage", kind);
  });
}

function remember() {
  const query = new URLSearchParams({ page: main.dataset.page });
  document.querySelectorAll(".field .shiny-bound-input").forEach((input) => {
    const isShown = input.closest("[data-display-if]")?.querySelector(".field").offsetParent !== null;
    if (!input.id.startsWith("pick_") && (isShown || input.closest("details"))) query.set(input.id, input.value);
  });
  history.replaceState(null, "", `?${query}`);
}

async function send(file) {
  const address = `upload/${Shiny.shinyapp.config.sessionId}`;
  let problem = null;
  if (file && file.size > Number(main.dataset.mostBytes)) {
    problem = `The file is over ${main.dataset.mostBytes / 1e6} MB, the most that the app takes. The command line takes more.`;
  }
  main.classList.add("waiting");
  try {
    const reply = await (file && !problem
      ? fetch(`${address}?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file })
      : fetch(address, { method: "DELETE" }));
    if (!reply.ok) problem = await reply.text();
  } catch {
    problem = "The file could not be sent. Reload the page and try again.";
  }
  main.classList.remove("waiting");
  const inUse = Boolean(file) && !problem;
  if (!inUse) fileInput.value = "";
  document.getElementById("typed").hidden = inUse;
  showFault("file", problem, "upload-fault");
  Shiny.setInputValue("uploaded", inUse ? String(Date.now()) : "");
}

// The slider's library draws its own handle, which screen readers know nothing about.
function describeSliders() {
  document.querySelectorAll(".js-range-slider").forEach((input) => {
    const attributes = {
      role: "slider",
      "aria-labelledby": `${input.id}-label`,
      "aria-valuemin": input.dataset.min,
      "aria-valuemax": input.dataset.max,
      "aria-valuenow": input.value,
    };
    const line = input.parentElement.querySelector(".irs-line");
    Object.entries(attributes).forEach(([name, value]) => line?.setAttribute(name, value));
  });
}

const narrow = matchMedia("(max-width: 36rem)");
const tellWidth = () => Shiny.setInputValue("narrow", narrow.matches ? "yes" : "");
narrow.addEventListener("change", tellWidth);

$(document).on("shiny:connected", () => {
  tellWidth();
  Shiny.setInputValue("page", main.dataset.page);
});
$(document).on("shiny:idle", describeSliders);
$(document).on("shiny:disconnected", () => main.classList.add("waiting"));
// Waits a moment, so that fields that the change reveals are in the address too.
let remembering;
$(document).on("input change", ".field", () => {
  clearTimeout(remembering);
  remembering = setTimeout(remember, 200);
});
$(document).on("click", "#remove", () => send(null));
fileInput?.addEventListener("change", () => send(fileInput.files[0]));
Shiny.addCustomMessageHandler("fault", (message) => showFault(message.key, message.text, "input-fault"));
