// Sends the chosen files, unless they are past a limit, and shows how far that has come.
// The file field covers the drop zone, so dropping needs no script.
"use strict";

const uploadForm = document.getElementById("upload");
const dropzone = uploadForm.querySelector(".dropzone");

function findRefusal(files) {
  const { mostFiles, fileMegabytes, totalMegabytes } = uploadForm.dataset;
  const megabytes = [...files].map((file) => file.size / 2 ** 20);
  if (files.length > Number(mostFiles)) return "count";
  if (Math.max(...megabytes) > Number(fileMegabytes)) return "file";
  if (megabytes.reduce((sum, size) => sum + size, 0) > Number(totalMegabytes)) return "total";
  return null;
}

dropzone.querySelector("input").addEventListener("change", ({ target }) => {
  const refusal = findRefusal(target.files);
  for (const notice of uploadForm.querySelectorAll("[data-refusal]")) notice.hidden = notice.dataset.refusal !== refusal;
  if (refusal) uploadForm.reset();
  else if (target.files.length) uploadForm.requestSubmit();
});
uploadForm.addEventListener("htmx:xhr:progress", ({ detail }) => {
  if (detail.total) uploadForm.querySelector("progress").value = detail.loaded / detail.total;
});
// Otherwise choosing the same file again, after correcting it, would not count as a change.
uploadForm.addEventListener("htmx:afterRequest", () => uploadForm.reset());

for (const name of ["dragenter", "dragleave", "drop"]) {
  dropzone.addEventListener(name, () => dropzone.classList.toggle("is-over", name === "dragenter"));
}
