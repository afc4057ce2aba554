// Build elements. A string always becomes a text node, so that a word of the corpus can never be markup.
import { formatCommand, formatInteger, formatNumber } from "./format.js";

const FIRST_PAGE_SIZE = 25;

/** Append arbitrarily nested children. Null, undefined and false are skipped. */
export function appendChildren(node, children) {
  if (Array.isArray(children)) {
    for (const child of children) appendChildren(node, child);
  } else if (children != null && children !== false) {
    node.append(children);
  }
  return node;
}

export function setChildren(node, children) {
  node.replaceChildren();
  appendChildren(node, children);
}

/** Set attributes. A function is added as the listener of the event of that name. */
function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  return node;
}

export const createElement = (tag, attributes, ...children) =>
  appendChildren(setAttributes(document.createElement(tag), attributes), children);
export const createShape = (tag, attributes, ...children) =>
  appendChildren(setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);

export const renderParagraph = (...children) => createElement("p", {}, children);
export const renderNote = (...children) => createElement("p", { class: "note" }, children);
export const renderWarning = (...children) => createElement("p", { class: "warning" }, children);
export const renderHeading = (level, ...children) => createElement(`h${level}`, { tabindex: -1 }, children);
export const renderWord = (word) => createElement("i", {}, word);
export const renderCommand = (...parts) => createElement("code", {}, formatCommand(...parts));
export const joinNodes = (nodes, separator) =>
  nodes.filter(Boolean).flatMap((node, index) => (index ? [separator, node] : [node]));

export const renderScrollRegion = (label, table) =>
  createElement("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, table);

/** Render a table whose numeric columns are aligned right. */
export function renderTable(label, header, rows) {
  const classNames = header.map((_, index) => (rows.some((row) => typeof row[index] === "number") ? "number" : null));
  const renderHeader = (name, index) => createElement("th", { scope: "col", class: classNames[index] }, name);
  const renderCell = (value, index) => {
    const formatValue = Number.isInteger(value) ? formatInteger : formatNumber;
    return createElement("td", { class: classNames[index] }, typeof value === "number" ? formatValue(value) : value);
  };
  const head = createElement("thead", {}, createElement("tr", {}, header.map(renderHeader)));
  const body = createElement(
    "tbody",
    {},
    rows.map((row) => createElement("tr", {}, row.map(renderCell))),
  );
  return renderScrollRegion(label, createElement("table", {}, head, body));
}

/** Merge fields into the state of the current history entry, which survives a reload and the Back button. */
export function saveState(fields) {
  history.replaceState({ ...history.state, ...fields }, "");
}

/** Fill `body` with the first rows, and return the button that quadruples their number. */
export function paginateRows(stateKey, body, items, renderRow) {
  const button = createElement("button", { class: "action", type: "button", click: showMoreRows });

  function showRows(rowCount) {
    const rows = Array.from(items.slice(body.children.length, rowCount), renderRow);
    appendChildren(body, rows);
    const remainingCount = items.length - body.children.length;
    button.hidden = remainingCount === 0;
    button.textContent = `Show more (${formatInteger(remainingCount)} left)`;
    return rows[0];
  }

  function showMoreRows() {
    const rowCount = 4 * body.children.length;
    showRows(rowCount).querySelector("a").focus();
    saveState({ [stateKey]: rowCount });
  }

  showRows(history.state?.[stateKey] ?? FIRST_PAGE_SIZE);
  return renderParagraph(button);
}
