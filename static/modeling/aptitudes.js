// Keep a teacher from leaving the grid with choices unsaved.
"use strict";

document.getElementById("aptitudes")?.addEventListener("change", () => (document.getElementById("unsaved").hidden = false));
document.getElementById("aptitudes")?.addEventListener("submit", () => (document.getElementById("unsaved").hidden = true));
addEventListener("beforeunload", (event) => {
  if (document.getElementById("unsaved")?.hidden === false) event.preventDefault();
});
