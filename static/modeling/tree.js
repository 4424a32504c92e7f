// Folding, zooming and walking the drawn tree. The server draws; this asks it again with other nodes open.
"use strict";

(() => {
  const SMALLEST_READABLE = 0.72;
  const MOST_UNFOLDED = 300;
  let chosenScale = null;

  const figure = () => document.getElementById("tree");
  const canvas = () => figure().querySelector(".canvas");
  const picture = () => [...canvas().children].find((svg) => svg.getClientRects().length);
  const naturalWidth = () => picture().viewBox.baseVal.width;
  const fittingScale = () => Math.min(canvas().clientWidth / naturalWidth(), 1.1);
  const scale = () => chosenScale ?? Math.max(fittingScale(), SMALLEST_READABLE);
  const handleOf = (node) => node?.querySelector("a.face, .toggle");

  function resize() {
    if (figure() && picture()) picture().setAttribute("width", Math.floor(naturalWidth() * scale()));
  }

  function zoom(factor) {
    chosenScale = factor === "fit" ? fittingScale() : Math.min(Math.max(scale() * factor, 0.2), 2.5);
    resize();
  }

  // `anchor` stays where it is on the screen, however the tree around it grows.
  async function redraw(change, anchor) {
    const open = new Set(figure().dataset.open.split(".").filter(Boolean));
    change(open);
    const url = new URL(figure().dataset.url, location);
    url.searchParams.set("open", [...open].slice(0, MOST_UNFOLDED).join("."));
    const before = anchor.getBoundingClientRect();
    const { scrollLeft } = canvas();
    await htmx.ajax("get", url.href, { source: figure(), target: figure(), select: "#tree", swap: "outerHTML settle:0" });
    resize();
    canvas().scrollLeft = scrollLeft;
    const redrawn = document.getElementById(anchor.id) ?? canvas();
    if (redrawn.id) scrollBy(0, redrawn.getBoundingClientRect().top - before.top);
    redrawn.focus({ preventScroll: true });
    const child = picture().querySelector(`[data-parent="${redrawn.closest(".node")?.dataset.node}"]`);
    if (child) canvas().scrollLeft += Math.max(child.getBoundingClientRect().right + 24 - canvas().getBoundingClientRect().right, 0);
    if (url.pathname === location.pathname) {
      const address = new URL(location);
      address.searchParams.set("open", figure().dataset.open);
      history.replaceState(history.state, "", address);
    }
  }

  function toggle(node, anchor) {
    redraw((open) => open.delete(node.dataset.node) || open.add(node.dataset.node), anchor);
  }

  function unfoldLevel(button) {
    const folded = [...picture().querySelectorAll('[aria-expanded="false"]')];
    redraw((open) => folded.forEach((each) => open.add(each.closest(".node").dataset.node)), button);
  }

  function walk(node, key, focused) {
    const nodes = [...picture().querySelectorAll(".node")].filter(handleOf);
    const expanded = node?.querySelector(".toggle")?.getAttribute("aria-expanded");
    if (expanded === { ArrowRight: "false", ArrowLeft: "true" }[key] && expanded) return toggle(node, focused);
    const next = {
      ArrowDown: () => nodes[nodes.indexOf(node) + 1],
      ArrowUp: () => nodes[nodes.indexOf(node) - 1],
      ArrowRight: () => nodes.find((each) => each.dataset.parent === node.dataset.node),
      ArrowLeft: () => nodes.find((each) => each.dataset.node === node.dataset.parent),
    }[key]();
    handleOf(next)?.focus();
  }

  document.addEventListener("click", ({ target }) => {
    const control = target.closest("#tree :is(.toggle, [data-zoom], [data-unfold-level])");
    if (!control) return;
    if (control.dataset.zoom) zoom(control.dataset.zoom);
    else if (control.matches(".toggle")) toggle(control.closest(".node"), control);
    else unfoldLevel(control);
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!target.closest("#tree .canvas") || event.ctrlKey || event.metaKey || event.altKey) return;
    const node = target.closest(".node");
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8, 0: "fit" }[key];
    if (factor) zoom(factor);
    else if ((key === "Enter" || key === " ") && target.matches(".toggle")) toggle(node, target);
    else if (node ? key.startsWith("Arrow") : key === "ArrowDown") walk(node, key, target);
    else return;
    event.preventDefault();
  });

  addEventListener("resize", resize);
  document.addEventListener("htmx:afterSettle", resize);
  resize();
})();
