// A school has a box in the table and another among the filters. They agree before the form is sent.
"use strict";

document.addEventListener(
  "change",
  ({ target }) => {
    if (!target.matches("input[name=school]")) return;
    for (const box of document.querySelectorAll(`input[name=school][value="${target.value}"]`)) box.checked = target.checked;
  },
  { capture: true },
);
