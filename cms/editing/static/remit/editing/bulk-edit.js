// Editing many entries: each change shows only the boxes that it needs.
import { on } from "./events.js";
import { pickEntry } from "./picker.js";

function showBoxes(change) {
  const how = change.querySelector(".how select").value;
  const rounding = change.querySelector("[data-box=rounding] select")?.value;
  for (const box of change.querySelectorAll("[data-ways]")) {
    box.hidden = !box.dataset.ways.split(" ").includes(how) || (box.dataset.box === "ending" && rounding !== "ending");
  }
}

document.querySelectorAll(".bulk-change").forEach(showBoxes);
on("change", ".bulk-change", showBoxes);

on("click", "[data-pick]", async (button) => {
  const card = await pickEntry("Choose an entry", { types: button.dataset.types });
  if (card) [document.getElementById(button.dataset.pick).value, button.textContent] = [card.id, card.title];
});

document.querySelector("#bulk-edit > .notice, #preview")?.scrollIntoView();
