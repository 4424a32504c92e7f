// A student who is given a seat leaves the top of the list, so a double click's second half would seat the next one.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("#board tbody button")) event.stopPropagation();
  },
  { capture: true },
);
