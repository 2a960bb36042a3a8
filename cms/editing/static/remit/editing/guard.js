// Keeps typed work from being lost: warns before leaving, and checks the session before sending.
import { fetchJson, on } from "./events.js";

const form = document.querySelector("form[data-guard]");
const contents = () => JSON.stringify([...new FormData(form)].filter(([name]) => /^(data|type)\./.test(name)));
let saved = null;
let sending = false;
let whileSending = () => {};

const isUnsaved = () => saved === null || contents() !== saved;

// Call it once the page's own scripts have set the form up. `pause` is told when sending starts, and if it stops.
export function guard(pause = whileSending) {
  whileSending = pause;
  if (!form.hasAttribute("data-unsaved")) saved = contents();
  form.addEventListener("input", () => form.toggleAttribute("data-unsaved", isUnsaved()));
  addEventListener("beforeunload", (event) => {
    if (!sending && isUnsaved()) event.preventDefault();
  });
}

// A form sent after its session ended would be dropped for the sign-in page. Signing in again renews the token.
form.addEventListener("submit", async (event) => {
  if (sending) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const failure = form.querySelector(".save-failure");
  form.ariaBusy = "true";
  try {
    form.elements.csrfmiddlewaretoken.value = (await fetchJson(form.dataset.guard)).token;
    await whileSending(true);
    sending = true;
    form.requestSubmit(event.submitter);
    // The browser may have stopped at a half-typed date.
    if (form.checkValidity()) form.inert = true;
    else sending = false;
  } catch (error) {
    form.querySelector("dialog[open]")?.close();
    failure.textContent = `Not saved. ${error.message}`;
  }
  if (!sending) whileSending(false);
  form.ariaBusy = null;
});

addEventListener("pageshow", () => {
  if (sending) whileSending(false);
  sending = form.inert = false;
});

addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit(form.querySelector("[data-save]"));
});

// Enter never breaks a one-line text by accident. Shift+Enter does, and so does Enter once there are lines.
on("keydown", "textarea.one-line", (text, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || text.value.includes("\n")) return;
  event.preventDefault();
  text.dispatchEvent(new Event("line-end", { bubbles: true }));
});
