// What every page does: report failed requests, confirm, copy, print, and ignore a second press.
"use strict";

const toast = () => document.getElementById("toast");
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];

function showFailure(kind) {
  for (const line of toast().querySelectorAll("[data-failure]")) line.hidden = line.dataset.failure !== kind;
  toast().hidden = false;
}

// The token changes at sign-in, which may have happened in another tab since this page was drawn.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "get") detail.parameters.csrfmiddlewaretoken = csrfToken();
});
document.addEventListener("htmx:sendError", () => showFailure("offline"));
document.addEventListener("htmx:timeout", () => showFailure("offline"));
document.addEventListener("htmx:responseError", ({ detail }) => {
  const kinds = { 401: "signed-out", 403: "refused", 404: "refused", 413: "too-large", 507: "disk-full" };
  showFailure(kinds[detail.xhr.status] ?? "server");
});
// A poll goes on while the page that it was sent to loads, and would send the window there again and again.
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  const leaves = ["HX-Redirect", "HX-Refresh"].some((name) => detail.xhr.getResponseHeader(name));
  if (leaves && detail.elt.matches("[hx-trigger^=every]")) {
    detail.elt.addEventListener("htmx:confirm", (event) => event.preventDefault());
  }
});
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) toast().hidden = true;
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) {
    event.preventDefault();
    return;
  }
  // A download leaves the page in place, so the form wakes up again by itself.
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-print]")) print();
  if (target.closest("[data-dismiss]")) toast().hidden = true;
  const copier = target.closest("[data-copy]");
  if (copier) {
    const field = document.getElementById(copier.dataset.copy);
    field.select();
    // Without HTTPS there is no clipboard, and the text is left selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(field.value);
    copier.textContent = copier.dataset.copied;
  }
});
