// A time's offset is the one that the person's clock has on that day, until they choose another.
import { on } from "./events.js";

function localOffset(time) {
  const minutes = -Math.round((time ? new Date(time) : new Date()).getTimezoneOffset());
  if (!minutes) return "Z";
  return (minutes < 0 ? "-" : "+") + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
}

export function chooseOption(select, value) {
  if (![...select.options].some((option) => option.value === value)) select.add(new Option(value));
  select.value = value;
}

export function offerLocalTime(within) {
  for (const instant of within.querySelectorAll(".instant")) {
    const [input, select] = instant.children;
    if (!input.value) chooseOption(select, localOffset());
    select.toggleAttribute("data-local-offset", select.value === localOffset(input.value));
  }
}

on("input", ".instant input", (input) => {
  const select = input.nextElementSibling;
  if (input.value && select.hasAttribute("data-local-offset")) chooseOption(select, localOffset(input.value));
});
on("change", ".instant select", (select) => select.removeAttribute("data-local-offset"));
