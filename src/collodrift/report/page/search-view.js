// The table of all pairs. Its query, filters and order are in the address, so that a link keeps them.
import { formatAddress, readAddress, renderPairLink, renderWordLink } from "./address.js";
import { renderSparkline } from "./charts.js";
import { about, changes, frequencies, getPair, periods, relations, words } from "./data.js";
import {
  createElement,
  joinNodes,
  paginateRows,
  renderCommand,
  renderHeading,
  renderNote,
  renderParagraph,
  renderScrollRegion,
} from "./dom.js";
import { formatCount, formatInteger, formatPeriodCell } from "./format.js";
import { FILTERS, formatSuccessor, NO_VERDICT, searchPairs } from "./search.js";
import { renderFunction, renderHelpButton } from "./terms.js";
import { CATEGORY_LABELS, describeFlags, formatChangeLabel, isSupported, renderProposalName } from "./wording.js";

const SORT_LABELS = [
  ["frequency", "most frequent"],
  ["-frequency", "least frequent"],
  ["pair", "A to Z"],
  ["-pair", "Z to A"],
  ["from", "earliest change"],
  ["-from", "latest change"],
  ["q", "lowest q"],
  ["-q", "highest q"],
  ["type", "type of change"],
  ["category", "category"],
  ["cause", "cause"],
  ["function", "function"],
  ["replacement", "replacement"],
];
const CSV_CHANGE_COLUMNS = [
  "type",
  "evidence",
  "category",
  "cause",
  "change_period",
  "function",
  "texts",
  "q",
  "effect",
  "share_effect",
  "flags",
];
const MAX_WORD_LINK_COUNT = 8;

function renderPairCell(pair) {
  return [
    renderPairLink(pair),
    relations.length > 1 && createElement("span", { class: "note relation" }, pair.relation.name),
  ];
}

function renderChangeCell({ change, successor }) {
  const replacement = successor && createElement("div", { class: "narrow" }, "→ ", renderProposalName(successor));
  return change && [formatChangeLabel(change), replacement];
}

function renderEvidenceCell({ change }) {
  const flags = describeFlags(change);
  if (!change) return createElement("span", { class: "note" }, "no verdict");
  return [change.evidence, flags.length > 0 && createElement("span", { title: flags.join(" ") }, ", flagged")];
}

// A "wide" column is hidden on a narrow screen.
const SEARCH_COLUMNS = [
  { title: "Pair", sort: "pair", renderCell: renderPairCell },
  { title: "Count", sort: "frequency", className: "number", renderCell: (pair) => formatInteger(pair.frequency) },
  { title: "Trend", renderCell: (pair) => renderSparkline(pair.counts) },
  { title: "Change", sort: "type", renderCell: renderChangeCell },
  {
    title: "Time",
    sort: "from",
    className: "wide",
    renderCell: ({ change }) => change?.change_period && formatPeriodCell(change.change_period),
  },
  { title: "Evidence", sort: "q", term: "evidence", className: "wide", renderCell: renderEvidenceCell },
  {
    title: "Category",
    sort: "category",
    term: "category",
    className: "wide",
    renderCell: ({ change }) => isSupported(change) && CATEGORY_LABELS[change.category],
  },
  {
    title: "Cause",
    sort: "cause",
    term: "cause",
    className: "wide",
    renderCell: ({ change }) => isSupported(change) && change.cause,
  },
  {
    title: "Function",
    sort: "function",
    term: "lexical function",
    className: "wide",
    renderCell: ({ change }) => change?.function && renderFunction(change.function),
  },
  {
    title: "Replacement",
    sort: "replacement",
    className: "wide",
    renderCell: (pair) => pair.successor && renderProposalName(pair.successor),
  },
];

function formatCsvCell(value) {
  if (typeof value !== "string") return value;
  // As in the TSV files, an apostrophe keeps a spreadsheet from running a word as a formula.
  return `"${value.replace(/^'*[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function downloadPairs(pairIds) {
  const formatLine = (cells) => `${cells.map(formatCsvCell).join(",")}\r\n`;
  const formatRow = (id) => {
    const { relation, base, collocate, frequency, change, counts } = getPair(id);
    const verdict = CSV_CHANGE_COLUMNS.map((name) => change?.[name]);
    return formatLine([relation.name, base, collocate, frequency, ...verdict, formatSuccessor(id), ...counts]);
  };
  const header = [
    "relation",
    "base",
    "collocate",
    "frequency",
    ...CSV_CHANGE_COLUMNS,
    "replacement",
    ...periods.map(({ name }) => `count_${name}`),
  ];
  const file = new Blob(["\ufeff", formatLine(header), Array.from(pairIds, formatRow).join("")], { type: "text/csv" });
  createElement("a", { href: URL.createObjectURL(file), download: "pairs.csv" }).click();
}

const renderDownloadButton = (pairIds) =>
  pairIds.length > 0 &&
  createElement("button", { class: "link", type: "button", click: () => downloadPairs(pairIds) }, "Download as CSV");

/** Change fields of the search. It adds a history entry only when it leaves another view. */
export function updateSearch(fields) {
  const updateHistory = readAddress().get("view") === "search" ? history.replaceState : history.pushState;
  updateHistory.call(
    history,
    { scrollY: readAddress().get("view") === "search" ? scrollY : 0 },
    "",
    formatAddress({ ...fields, view: "search" }),
  );
  dispatchEvent(new Event("searchchange"));
}

function renderSelect(name, title, defaultLabel, labels, address) {
  const renderOption = ([value, label]) =>
    createElement("option", { value, selected: value === address.get(name) ? "" : null }, label);
  const change = (event) => updateSearch({ [name]: event.target.value });
  const select = createElement(
    "select",
    { id: `select-${name}`, change },
    [["", defaultLabel], ...labels].map(renderOption),
  );
  return createElement("div", {}, createElement("label", { for: select.id }, title), select);
}

const filterOptions = Object.entries(FILTERS).map(([name, { title, labels, getValue }]) => {
  const presentValues = new Set(getValue ? changes.map(getValue) : []);
  return {
    name,
    title,
    labels: labels.filter(([value]) => !getValue || presentValues.has(value) || value === NO_VERDICT),
  };
});

function renderControls(address) {
  const selects = filterOptions
    .filter(({ name, labels }) => labels.length > 1 || address.get(name))
    .map(({ name, title, labels }) => renderSelect(name, title, "any", labels, address));
  return createElement(
    "div",
    { class: "controls filters" },
    selects,
    renderSelect("sort", "Sort by", "best supported", SORT_LABELS, address),
  );
}

function renderColumnHeader({ title, sort, term, className }, currentSort) {
  const isReversed = currentSort === `-${sort}`;
  const isDescending = (sort === "frequency") !== isReversed;
  const order = currentSort === sort || isReversed ? (isDescending ? "descending" : "ascending") : null;
  const click = () => updateSearch({ sort: currentSort === sort ? `-${sort}` : sort });
  const label = sort
    ? createElement("button", { id: `sort-${sort}`, class: "sort", type: "button", click }, title)
    : title;
  return createElement(
    "th",
    { scope: "col", class: className, "aria-sort": order },
    label,
    term && renderHelpButton(term),
  );
}

function renderResults(address, pairIds) {
  const renderRow = (id) => {
    const pair = getPair(id);
    return createElement(
      "tr",
      {},
      SEARCH_COLUMNS.map(({ className, renderCell }) => createElement("td", { class: className }, renderCell(pair))),
    );
  };
  const head = createElement(
    "thead",
    {},
    createElement(
      "tr",
      {},
      SEARCH_COLUMNS.map((column) => renderColumnHeader(column, address.get("sort"))),
    ),
  );
  const body = createElement("tbody", {});
  const button = paginateRows("rowCount", body, pairIds, renderRow);
  return [renderScrollRegion("Pairs", createElement("table", { id: "pairs" }, head, body)), button];
}

function renderStatus(address, { pairIds, partialCount, filteredCount }) {
  const renderAction = (id, text, fields) => [
    " ",
    createElement("button", { id, class: "link", type: "button", click: () => updateSearch(fields) }, text),
  ];
  const emptyFilters = Object.fromEntries(Object.keys(FILTERS).map((name) => [name, ""]));
  const hasPartial = Boolean(address.get("partial"));
  return createElement(
    "p",
    { role: "status" },
    `${formatInteger(pairIds.length)} of ${formatCount(frequencies.length, "pair")} ${pairIds.length === 1 ? "matches" : "match"}.`,
    partialCount > 0 &&
      renderAction(
        "toggle-partial",
        `${hasPartial ? "Hide" : "Add"} ${formatCount(partialCount, "partial match", "partial matches")}`,
        { partial: hasPartial ? "" : "1" },
      ),
    filteredCount > 0 && renderAction("clear-filters", "Clear the filters", emptyFilters),
  );
}

/** Say which pairs and verdicts did not fit in the page, and where they are. */
export function describeOmissions() {
  const omittedCount = about.pair_count - frequencies.length;
  return joinNodes(
    [
      omittedCount > 0 && [
        `The corpus is too large for one page: ${formatCount(omittedCount, "pair")} with fewer than ${about.min_frequency} occurrences are left out. All pairs are in `,
        renderCommand(
          "count",
          "CORPUS",
          ...relations.flatMap(({ name }) => ["--relation", name]),
          "--out",
          "pairs.tsv",
        ),
        ".",
      ],
      !about.is_table_complete &&
        `The page has the verdicts of the ${formatInteger(changes.length)} best-supported of ${formatCount(about.row_count, "candidate")}; changes.${about.table_format} has all.`,
    ],
    " ",
  );
}

export function renderSearchView(address) {
  const result = searchPairs(address);
  const omissions = describeOmissions();
  const wordLinks = result.wordIds.slice(0, MAX_WORD_LINK_COUNT).map((id) => renderWordLink(words[id]));
  const isUnknown = !result.pairIds.length && !result.filteredCount;
  return [
    renderHeading(1, "All pairs"),
    wordLinks.length > 0 &&
      createElement("p", { class: "lead words" }, "See the partners over time of ", joinNodes(wordLinks, ", "), "."),
    renderControls(address),
    createElement("div", { class: "status" }, renderStatus(address, result), renderDownloadButton(result.pairIds)),
    omissions.length > 0 && renderNote(omissions),
    isUnknown &&
      renderParagraph(
        `No ${relations.map(({ name }) => name).join(" or ")} pair in this report has these words. Search for lemmas, not for inflected forms.`,
      ),
    result.pairIds.length > 0 && renderResults(address, result.pairIds),
  ];
}
