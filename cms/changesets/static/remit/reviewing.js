// Ticking rows and cards, to drop them together. An entry's boxes share a value, and are ticked as one.
(() => {
  const boxes = [...document.querySelectorAll("input[form=ticked]")];
  const all = document.querySelector("[data-tick-all]");
  let last = null;

  function tick(chosen, checked) {
    const values = new Set(chosen.map((box) => box.value));
    for (const box of boxes) if (values.has(box.value)) box.checked = checked;
    const count = new Set(boxes.filter((box) => box.checked).map((box) => box.value)).size;
    document.querySelector("[data-ticked-count]").textContent = `${count} ${count === 1 ? "entry" : "entries"} ticked`;
    if (all) all.checked = boxes.every((box) => box.checked || !box.closest("table"));
  }

  for (const [index, box] of boxes.entries()) {
    box.addEventListener("click", (event) => {
      const from = event.shiftKey && last !== null ? last : index;
      tick(boxes.slice(Math.min(from, index), Math.max(from, index) + 1), box.checked);
      last = index;
    });
  }
  all?.addEventListener("change", () => tick(boxes.filter((box) => box.closest("table")), all.checked));
  document.getElementById("ticked")?.addEventListener("reset", () => tick(boxes, false));
})();
