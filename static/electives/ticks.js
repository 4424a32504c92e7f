// The box in a table's head ticks every row.
"use strict";

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.tickAll) return;
  for (const box of target.closest("table").querySelectorAll(`[name="${target.dataset.tickAll}"]`)) box.checked = target.checked;
});
