// The opening view: the families and the best-supported changes, collocations first.
import { renderFamilyLink, renderLink, renderPairLink } from "./address.js";
import { renderSparkline } from "./charts.js";
import { sumValues } from "./collections.js";
import {
  about,
  changeByPair,
  changes,
  families,
  frequencies,
  getBaseProfile,
  getPair,
  getSuccessor,
  hasSentences,
  periods,
  relations,
} from "./data.js";
import { createElement, joinNodes, renderHeading, renderNote, renderParagraph, renderWarning } from "./dom.js";
import { describeFamily } from "./family-view.js";
import { formatCount, formatInteger, formatPeriodRange } from "./format.js";
import { FILTERS } from "./search.js";
import { computeSegments } from "./steps.js";
import { renderTerm } from "./terms.js";
import { CATEGORY_LABELS, describeSuccession, describeVerdict, isSupported } from "./wording.js";

const FINDING_COUNT = 8; // in each list
const OPEN_FAMILY_COUNT = 3;
const FAMILY_EXAMPLE_COUNT = 6;

const renderRelationNote = (name) => relations.length > 1 && createElement("span", { class: "note" }, ` ${name}`);

/** Link to the table with only these filters. */
function renderTableLink(filters, text) {
  const emptyFields = Object.fromEntries(["q", "partial", ...Object.keys(FILTERS)].map((name) => [name, ""]));
  return renderLink({ ...emptyFields, ...filters, view: "search" }, text);
}

function renderFamilyCard(family) {
  const getQ = (member) =>
    getSuccessor(member.pair)?.new_pair === member.new_pair ? changeByPair.get(member.pair).q : 1;
  const sortedMembers = family.members.toSorted(
    (first, second) => getQ(first) - getQ(second) || frequencies[second.pair] - frequencies[first.pair],
  );
  const pairs = sortedMembers.slice(0, FAMILY_EXAMPLE_COUNT).map((member) => getPair(member.pair));
  return createElement(
    "li",
    {},
    createElement("strong", {}, renderFamilyLink(family)),
    renderRelationNote(family.relation),
    renderParagraph(
      describeFamily(family),
      pairs.length < family.size ? " Among them are " : " They are ",
      joinNodes(
        pairs.map((pair) => renderPairLink(pair, pair.base)),
        ", ",
      ),
      ".",
    ),
  );
}

function renderFamilies() {
  const sortedFamilies = families.toSorted(
    (first, second) => (first.kind === "spelling") - (second.kind === "spelling"),
  );
  const renderCards = (shownFamilies) =>
    createElement("ul", { class: "cards families" }, shownFamilies.map(renderFamilyCard));
  const otherFamilies = sortedFamilies.slice(OPEN_FAMILY_COUNT);
  return (
    families.length > 0 && [
      renderHeading(2, "Families of change"),
      renderNote(
        "One ",
        renderTerm("collocate"),
        " gave way to another with several ",
        renderTerm("base", "bases"),
        ". Open a family for its timeline.",
      ),
      renderCards(sortedFamilies.slice(0, OPEN_FAMILY_COUNT)),
      otherFamilies.length > 0 &&
        createElement(
          "details",
          {},
          createElement("summary", {}, formatCount(otherFamilies.length, "more family", "more families")),
          renderCards(otherFamilies),
        ),
    ]
  );
}

function renderFinding(change) {
  const pair = getPair(change.pair);
  const verdict = describeVerdict(pair, computeSegments(pair, getBaseProfile(pair).totals), renderPairLink(pair));
  const isOtherCategory = isSupported(change) && change.category && change.category !== "collocation";
  return createElement(
    "li",
    {},
    renderSparkline(pair.counts),
    createElement(
      "span",
      {},
      joinNodes([verdict, describeSuccession(pair)], " "),
      renderRelationNote(pair.relation.name),
      isOtherCategory &&
        createElement("span", { class: "note" }, " ", renderTerm("category", CATEGORY_LABELS[change.category])),
    ),
  );
}

function renderFindingLists() {
  const categories = Object.keys(CATEGORY_LABELS);
  const supportedChanges = changes.filter(
    (change) => isSupported(change) && change.type !== "respelled" && change.category !== "artifact",
  );
  supportedChanges.sort((first, second) => categories.indexOf(first.category) - categories.indexOf(second.category));
  const replaced = supportedChanges.filter((change) => getSuccessor(change.pair)).slice(0, FINDING_COUNT);
  const shownIds = new Set(replaced.flatMap((change) => [change.pair, getSuccessor(change.pair).new_pair]));
  const others = (supportedChanges.length ? supportedChanges : changes).filter((change) => !shownIds.has(change.pair));
  const renderList = (title, shownChanges) =>
    shownChanges.length > 0 && [
      renderHeading(2, title),
      createElement("ul", { class: "findings" }, shownChanges.map(renderFinding)),
    ];
  return [
    renderList("Best-supported replacements", replaced),
    renderList(
      supportedChanges.length ? "Other well-supported changes" : "The largest differences",
      others.slice(0, FINDING_COUNT),
    ),
  ];
}

function renderTotals() {
  const sumPeriods = (name) => sumValues(periods.map((period) => period[name]));
  const sumRelations = (name) => sumValues(relations.map((relation) => relation[name]));
  const collocationCount = changes.filter(
    (change) => change.evidence === "strong" && change.category === "collocation",
  ).length;
  return createElement(
    "p",
    { class: "lead" },
    `The corpus has ${formatCount(sumPeriods("words"), "word")} in ${formatCount(sumPeriods("texts"), "text")}, written ${formatPeriodRange(periods[0].name, periods.at(-1).name)}. `,
    "There is strong ",
    renderTerm("evidence"),
    " of change for ",
    renderTableLink({ evidence: "strong" }, formatCount(sumRelations("strong"), "pair")),
    collocationCount > 0 && [
      ", among them ",
      renderTableLink({ evidence: "strong", category: "collocation" }, formatCount(collocationCount, "collocation")),
    ],
    ", and weak evidence for ",
    renderTableLink({ evidence: "weak" }, formatInteger(sumRelations("weak"))),
    ".",
  );
}

export function renderFindingsView() {
  return [
    renderHeading(1, "Collocations in change"),
    renderTotals(),
    about.warnings.map((warning) => renderWarning(warning)),
    !hasSentences &&
      renderWarning(
        "This report has no example sentences, because the corpus files were missing or had changed when it was made.",
      ),
    !changes.length && renderParagraph("No pair was frequent enough to be a candidate."),
    renderFamilies(),
    renderFindingLists(),
  ];
}
