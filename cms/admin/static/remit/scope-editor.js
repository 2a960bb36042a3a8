// The server judges and words the scope. This sends it the form on each change, and shows its answer.
(() => {
  const form = document.querySelector("[data-scope-editor]");
  let latest = 0;
  // What a request that was overtaken still owes: the next one does it.
  let owed = {};

  async function refresh(wanted = {}) {
    owed = { ...owed, ...wanted };
    const turn = ++latest;
    const body = new URLSearchParams(new FormData(form));
    body.set("do", owed.preset ? "preset" : "preview");
    form.setAttribute("aria-busy", "true");
    document.getElementById("grid").inert = Boolean(owed.preset);
    const html = await fetch(location.pathname, { method: "POST", body }).then((answer) => answer.text(), () => "");
    if (turn !== latest) return;
    const fresh = new DOMParser().parseFromString(html, "text/html");
    const summary = document.getElementById("summary");
    if (fresh.getElementById("summary")) {
      summary.replaceChildren(...fresh.getElementById("summary").childNodes);
      if (owed.preset) document.getElementById("grid").replaceWith(fresh.getElementById("grid"));
      else if (owed.grid) redrawGrid(fresh.getElementById("grid"));
      for (const errors of document.querySelectorAll(".grant-errors")) {
        errors.replaceChildren(...(fresh.getElementById(errors.id)?.childNodes ?? []));
      }
      if (owed.preset && form.elements.preset.value && form.elements.definitions) form.elements.definitions.checked = false;
      owed = {};
    } else {
      summary.textContent = "The server did not answer. Check that you are still signed in.";
    }
    document.getElementById("grid").inert = false;
    form.removeAttribute("aria-busy");
  }

  function redrawGrid(fresh) {
    const focused = document.activeElement.id;
    const opened = [...document.querySelectorAll("#grid [aria-expanded=true]")].map((button) => button.id);
    document.getElementById("grid").replaceWith(fresh);
    for (const id of opened) expand(document.getElementById(id), true);
    document.getElementById(focused)?.focus();
  }

  function expand(button, open) {
    if (!button) return;
    button.setAttribute("aria-expanded", open);
    document.getElementById(button.getAttribute("aria-controls")).hidden = !open;
  }

  function keepReadWithWrites(box) {
    const [read, ...writes] = form.elements[box.name];
    if (box.checked) read.checked = true;
    else if (box === read) for (const write of writes) write.checked = false;
    // Writes change drafts, so a grant cannot both write and see only what is live.
    if (box.checked !== (box === read)) form.elements[box.name.replace(/operations$/, "live")].checked = false;
  }

  function keepLiveWithoutWrites(box) {
    const [read, ...writes] = form.elements[box.name.replace(/live$/, "operations")];
    read.checked = true;
    for (const write of writes) write.checked = false;
  }

  function edited(wanted) {
    // Else a change of site would draw the preset again, over this edit.
    for (const preset of form.elements.preset) preset.checked = false;
    refresh(wanted);
  }

  form.addEventListener("change", ({ target }) => {
    document.getElementById("confirmation")?.remove();
    if (target.name === "preset" || target.name === "sites") return refresh({ preset: true });
    if (target.name === "auto_publish") return refresh();
    if (!target.name || !target.closest("[data-scope]")) return;
    if (target.name.endsWith(".operations")) keepReadWithWrites(target);
    if (target.name.endsWith(".live") && target.checked) keepLiveWithoutWrites(target);
    if (target.name.endsWith(".path")) target.closest(".condition").querySelector("[name$='.text']").value = "";
    edited({ ...("redraws" in target.dataset && { grid: true }) });
  });

  form.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.hasAttribute("aria-expanded")) expand(button, button.getAttribute("aria-expanded") === "false");
    if (button && "dropCondition" in button.dataset) {
      button.closest(".condition").remove();
      edited();
    }
  });

  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.closest("[data-scope] input")) event.preventDefault();
  });

  // Saving before a preset has been drawn would save the grid from before it.
  form.addEventListener("submit", (event) => {
    if (!owed.preset) return;
    event.preventDefault();
    refresh().then(() => owed.preset || form.requestSubmit(event.submitter));
  });
})();
