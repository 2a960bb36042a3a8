// An element with `data-live="URL"` is replaced by the one with its id at that address, for as long as it has `data-busy`.
async function follow(region) {
  while (region.hasAttribute("data-busy")) {
    if (region.childElementCount) await new Promise((done) => setTimeout(done, 1500));
    if (document.hidden && region.childElementCount) continue;
    const answer = await fetch(region.dataset.live).catch(() => null);
    if (!answer || answer.status >= 500) {
      if (region.childElementCount) continue;
      return;
    }
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.getElementById(region.id);
    if (!fresh) return;
    if (fresh.textContent !== region.textContent || !fresh.hasAttribute("data-busy")) {
      const controls = (within) => [...within.querySelectorAll("a, button")];
      const focused = controls(region).indexOf(document.activeElement);
      // While its question is open, a button must stay in the page.
      if (document.querySelector("dialog[open]") && region.childElementCount) continue;
      region.replaceWith(fresh);
      controls(fresh)[focused]?.focus({ preventScroll: true });
      region = fresh;
    }
  }
}
document.querySelectorAll("[data-live]").forEach(follow);

// A price that was worked out for other words must not be the one that is agreed to.
document.getElementById("ask")?.addEventListener("input", () => {
  document.getElementById("estimate")?.remove();
  document.getElementById("check-cost").hidden = false;
});

const automation = document.getElementById("automation");
if (automation) {
  const fieldsByType = JSON.parse(document.getElementById("fields-by-type").textContent);
  const show = () => {
    const { starts, type } = automation.elements;
    for (const part of automation.querySelectorAll("[data-starts]")) part.hidden = part.dataset.starts !== starts.value;
    for (const box of automation.querySelectorAll("[name=fill]")) {
      box.parentElement.classList.toggle("other-type", !box.checked && !(fieldsByType[type.value]?.includes(box.value) ?? true));
    }
  };
  automation.addEventListener("change", show);
  show();
}
