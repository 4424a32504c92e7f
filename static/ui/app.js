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

// These say what a form showed, so that only what was changed in it is saved. On Back the browser draws them afresh
// but puts the old choices beside them, which would pass for changes and undo whatever has been saved since.
const STAMPS = "[type=hidden]:is([name^=initial-], [name^=seen], [name^=was], [name=shown], [name=version])";
const stampFields = () => [...document.querySelectorAll(STAMPS)];
const stamps = () => stampFields().map((field) => field.value).join("\n");
const stampsOfLastVisit = history.state?.stamps;
let wasSent = false;

document.addEventListener("htmx:load", () => {
  if (stamps() !== (history.state?.stamps ?? "")) history.replaceState({ ...history.state, stamps: stamps() }, "");
});
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) {
    // The browser kept the whole page, from before its form was saved.
    if (wasSent && stamps()) location.replace(location.href);
  } else if (performance.getEntriesByType("navigation")[0].type !== "navigate" && stamps() !== stampsOfLastVisit) {
    setTimeout(() => new Set(stampFields().map((field) => field.form)).forEach((form) => form?.reset()));
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) {
    event.preventDefault();
    return;
  }
  // Filters may have changed the address since the page was drawn.
  for (const field of form.querySelectorAll("[data-this-page]")) field.value = location.href;
  wasSent = true;
  // A download leaves the page in place, so the form wakes up again by itself.
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000);
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-submit-on-change]")) return;
  target.form.requestSubmit();
  // Whoever comes Back to this page, or stays on it, must find the choice that it was drawn for.
  target.form.reset();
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
