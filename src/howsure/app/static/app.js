// Keeps the address in step with the form, shows errors beside their fields, and sends uploads.
const main = document.querySelector("main");
const fileInput = document.getElementById("file");
// The file that the page is about, whether or not the server has it.
let fileName = fileInput && new URLSearchParams(location.search).get("file");
let hasExamplePrior = "example" in main.dataset;

function showFault(key, text, kind) {
  document.querySelectorAll(`.fault.${kind}`).forEach((note) => note.remove());
  document.querySelectorAll(`[aria-errormessage=${kind}]`).forEach((input) => {
    ["aria-invalid", "aria-errormessage"].forEach((name) => input.removeAttribute(name));
  });
  if (!text) return;
  const boxes = [...document.querySelectorAll("[data-key]")].filter((box) => !box.closest("[hidden]"));
  const place = [`pick_${key}`, key, fileName ? "file" : "data"]
    .map((each) => boxes.find((box) => box.dataset.key === each))
    .find(Boolean);
  if (!place) return;
  const note = Object.assign(document.createElement("p"), { className: `fault ${kind}`, id: kind, textContent: text });
  note.setAttribute("role", "alert");
  place.append(note);
  place.closest("details")?.setAttribute("open", "");
  place.querySelectorAll("input:not([type=range]), textarea, select:not(#prior_kind)").forEach((input) => {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-errormessage", kind);
  });
}

function remember() {
  const query = new URLSearchParams({ page: main.dataset.page });
  document.querySelectorAll(".field .shiny-bound-input").forEach((input) => {
    const isInUse = input.offsetParent !== null || input.closest("details");
    if (isInUse && !input.id.startsWith("pick_")) query.set(input.id, input.value);
  });
  if (fileName) query.set("file", fileName);
  history.replaceState(null, "", `?${query}`);
}

// While a file is meant, the typed data are out of play: a failed upload must not bring them back.
function showFileState() {
  if (!fileInput) return;
  document.getElementById("typed").hidden = Boolean(fileName);
  document.getElementById("remove").hidden = !fileName;
  Shiny.setInputValue("file_state", fileName ? `${Date.now()}` : "");
}

async function send(file) {
  const address = `upload/${Shiny.shinyapp.config.sessionId}`;
  let problem = file?.size > Number(main.dataset.mostBytes) ? main.dataset.tooLarge : null;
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
  fileName = file?.name;
  if (!file || problem) fileInput.value = "";
  if (file && hasExamplePrior) $("#prior_kind").val("none").trigger("change");
  showFault("file", problem, "upload-fault");
  showFileState();
  remember();
}

const narrow = matchMedia("(max-width: 36rem)");
const tellWidth = () => Shiny.setInputValue("narrow", narrow.matches ? "yes" : "");
narrow.addEventListener("change", tellWidth);

$(document).on("shiny:connected", () => {
  tellWidth();
  showFileState();
  if (fileName) showFault("file", `This link was made with ${fileName}. Choose that file again.`, "upload-fault");
  Shiny.setInputValue("page", main.dataset.page);
});
$(document).on("shiny:disconnected", () => main.classList.add("waiting"));

// A percentage has a slider and a box, and the box is the one that counts.
$(document).on("input", ".percent [type=range]", ({ target }) => {
  $(target).closest(".percent").find("[type=text]").val(target.value).trigger("change");
});
$(document).on("input", ".percent [type=text]", ({ target }) => {
  $(target).closest(".percent").find("[type=range]").val(parseFloat(target.value));
});

// Waits a moment, so that fields that the change reveals are in the address too.
let remembering;
$(document).on("input change", ".field", ({ target }) => {
  if (target.closest("[data-key=prior]")) hasExamplePrior = false;
  clearTimeout(remembering);
  remembering = setTimeout(remember, 200);
});
$(document).on("click", "#remove", () => send(null));
fileInput?.addEventListener("change", () => send(fileInput.files[0]));
Shiny.addCustomMessageHandler("fault", (message) => showFault(message.key, message.text, "input-fault"));
