// Wires the parts together.

function startTheme() {
  let dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => (dark ? "Light theme" : "Dark theme");
  const toggle = button(label(), () => {
    dark = !dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = label();
  });
  document.querySelector("header").append(fill(toggle, { id: "theme" }));
}

function revealSelection() {
  const { finding, stall } = selection.now;
  if (selection.now.requests.length) requests.reveal();
  else if (finding) jumpTo(findings.details.get(finding).querySelector("summary"));
  else if (stall) timeline?.reveal();
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.closest("nav")) selection.set(selection.now, () => jumpTo(fill(document.querySelector(link.hash), { tabindex: -1 })));
  else selection.set(parseAddress(link.hash), revealSelection);
}

function followAddress() {
  const returned = places.travel(() => selection.apply(parseAddress(location.hash)));
  if (!returned) revealSelection();
}

/** In a filter that holds text, Escape clears only that. @param {KeyboardEvent} event */
function clearOnEscape({ key, target }) {
  if (key !== "Escape") return;
  if (target.value) return [requests, ...tables].find((table) => table?.filter === target).search("");
  selection.set({});
  timeline?.show(timeline.whole);
}

/** @type {<T>(id: string, start: (section: HTMLElement) => T) => T | null} */
const startSection = (id, start) => document.getElementById(id) && start(document.getElementById(id));

startTheme();
const tables = [...document.querySelectorAll("section.table:not(#requests)")].map((section) => new Table(section));
const requests = startSection("requests", (section) => new RequestTable(section));
const timeline = startSection("timeline", (section) => new Timeline(section, () => requests.reveal()));
const findings = startSection("findings", (section) => new Findings(section, timeline, requests));
places.parts.push(noteScroll); // last, as the others change the layout
addEventListener("click", followLink);
addEventListener("keydown", clearOnEscape);
addEventListener("popstate", followAddress);
addEventListener("pageshow", () => (history.scrollRestoration = "manual"));
addEventListener("pagehide", () => (history.scrollRestoration = "auto")); // a reload forgets the places
followAddress();
requestAnimationFrame(() => setTimeout(() => document.documentElement.classList.add("started")));
