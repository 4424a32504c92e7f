// Shows how far the upload has come. The file field covers the drop zone, so dropping needs no script.
"use strict";

const uploadForm = document.getElementById("upload");
const dropzone = uploadForm.querySelector(".dropzone");

uploadForm.addEventListener("htmx:xhr:progress", ({ detail }) => {
  if (detail.total) uploadForm.querySelector("progress").value = (0.9 * detail.loaded) / detail.total;
});
// Otherwise choosing the same file again, after correcting it, would not count as a change.
uploadForm.addEventListener("htmx:afterRequest", () => uploadForm.reset());

for (const name of ["dragenter", "dragleave", "drop"]) {
  dropzone.addEventListener(name, () => dropzone.classList.toggle("is-over", name === "dragenter"));
}
