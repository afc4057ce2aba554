// Show the view that the address names, and restore the scroll position and the focus of a history entry.
import { readAddress, renderLink } from "./address.js";
import { renderCorpusView } from "./corpus-view.js";
import { renderHeading, saveState, setChildren } from "./dom.js";
import { renderFamilyView } from "./family-view.js";
import { renderFindingsView } from "./findings-view.js";
import { renderPairView } from "./pair-view.js";
import { prepareSearch } from "./search.js";
import { renderSearchView, updateSearch } from "./search-view.js";
import { renderTermsView } from "./terms.js";
import { renderWordView } from "./word-view.js";

const PAGE_TITLE = document.title;
const SCROLL_SAVE_DELAY_MS = 200;
// A view with a label is in the navigation bar. A view returns null if the report lacks what the address names.
const VIEWS = new Map([
  ["", { label: "Findings", render: renderFindingsView }],
  ["search", { label: "All pairs", render: renderSearchView }],
  ["corpus", { label: "The corpus", render: renderCorpusView }],
  ["terms", { label: "Terms", render: renderTermsView }],
  ["pair", { render: renderPairView }],
  ["word", { render: renderWordView }],
  ["family", { render: renderFamilyView }],
]);
const mainElement = document.querySelector("main");
const searchInput = document.querySelector("input");
const listLinks = () => [...mainElement.querySelectorAll("a")];
let scrollTimer;

function renderNavigation(currentView) {
  const renderEntry = ([view, { label }]) => {
    const link = renderLink({ view }, label);
    if (view === currentView) link.setAttribute("aria-current", "page");
    return link;
  };
  return [...VIEWS].filter(([, { label }]) => label).map(renderEntry);
}

function showView() {
  const address = readAddress();
  const view = VIEWS.has(address.get("view")) ? address.get("view") : "";
  document.getElementById("definition").togglePopover(false);
  setChildren(document.querySelector("nav"), renderNavigation(view));
  setChildren(mainElement, VIEWS.get(view).render(address) ?? renderHeading(1, `This report has no such ${view}`));
  document.title = view ? `${mainElement.querySelector("h1").textContent} · ${PAGE_TITLE}` : PAGE_TITLE;
}

function showHistoryEntry() {
  const { linkIndex, openIndices = [], scrollY: savedScrollY = 0 } = history.state ?? {};
  searchInput.value = readAddress().get("q") ?? "";
  showView();
  for (const [index, details] of mainElement.querySelectorAll("details").entries())
    details.open = openIndices.includes(index);
  (listLinks()[linkIndex] ?? mainElement.querySelector("h1")).focus({ preventScroll: true });
  scrollTo(0, savedScrollY);
}

function showUpdatedSearch() {
  const focusedId = document.activeElement.id;
  showView();
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
  scrollTo(0, history.state.scrollY);
}

function savePosition(event) {
  const link = event?.target.closest("a");
  const openIndices = [...mainElement.querySelectorAll("details")].flatMap((details, index) =>
    details.open ? [index] : [],
  );
  saveState({ scrollY, openIndices, ...(link && { linkIndex: listLinks().indexOf(link) }) });
}

function submitSearch(event) {
  event.preventDefault();
  updateSearch({ q: searchInput.value, partial: "" });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showHistoryEntry);
addEventListener("searchchange", showUpdatedSearch);
addEventListener("click", savePosition);
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(() => savePosition(), SCROLL_SAVE_DELAY_MS);
});
searchInput.addEventListener("input", submitSearch);
searchInput.form.addEventListener("submit", submitSearch);
showHistoryEntry();
requestAnimationFrame(() => setTimeout(prepareSearch));
