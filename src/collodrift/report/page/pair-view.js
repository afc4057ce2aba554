// The view of one pair.
import { renderLink, renderWordLink } from "./address.js";
import { renderCurveChart, renderRateChart, renderShareChart } from "./charts.js";
import { colorProfile, RESERVE_COLORS } from "./colors.js";
import {
  about,
  computeRates,
  findPairId,
  findRelation,
  getBaseProfile,
  getDetailedPair,
  getPair,
  getPairCounts,
  getPartner,
  getVerbExamples,
  hasSentences,
  isSuccessor,
  periods,
  texts,
} from "./data.js";
import {
  createElement,
  joinNodes,
  renderCommand,
  renderHeading,
  renderNote,
  renderParagraph,
  renderTable,
  renderWarning,
  renderWord,
} from "./dom.js";
import { formatCount, formatInteger, formatPeriodCell, formatYear } from "./format.js";
import { computeSegments } from "./steps.js";
import { renderFunction, renderTerm } from "./terms.js";
import {
  describeAttestation,
  describeFlags,
  describeMembership,
  describeProposal,
  describeRates,
  describeShares,
  describeSuccession,
  describeVerdict,
  isSupported,
  listVerdictFacts,
  renderProposalName,
} from "./wording.js";

const renderColumns = (...children) => createElement("div", { class: "columns" }, children);

function renderSummary(pair) {
  const { change } = pair;
  const facts = [
    pair.relation.name,
    [renderTerm("base"), " ", renderWordLink(pair.base)],
    [renderTerm("collocate"), " ", renderWordLink(pair.collocate)],
    [
      formatCount(pair.frequency, "occurrence"),
      change && [
        ` in ${formatCount(change.texts, "text")} by ${formatInteger(change.witnesses)} `,
        renderTerm("witness", change.witnesses === 1 ? "witness" : "witnesses"),
      ],
    ],
    change?.function && ["likely function ", renderFunction(change.function)],
    change?.wording && ["mostly written ", renderWord(change.wording)],
  ];
  return renderNote(joinNodes(facts, " · "));
}

function describeMissingVerdict(pair) {
  const reason = about.is_table_complete
    ? "it was not a candidate, usually because it is rare or its words are only loosely associated"
    : `it was not a candidate, or its row is only in changes.${about.table_format}`;
  return [renderWord(pair.name), ` has no verdict here: ${reason}.`];
}

function renderVerdict(pair, segments) {
  const verdict = pair.change ? describeVerdict(pair, segments, renderWord(pair.name)) : describeMissingVerdict(pair);
  const course = [describeRates(pair, segments), describeShares(pair, segments), describeAttestation(pair)];
  const flags = describeFlags(pair.change);
  if (isSupported(pair.change) && pair.change.category === "artifact")
    flags.unshift("This change is probably an artifact.");
  return [
    createElement("p", { class: "lead" }, joinNodes([verdict, describeSuccession(pair)], " ")),
    createElement("p", { class: "course" }, joinNodes(course, " ")),
    pair.memberships.map((member) => createElement("p", { class: "membership" }, describeMembership(member))),
    flags.length > 0 && renderWarning(flags.join(" ")),
  ];
}

function renderFacts(pair) {
  const renderFact = ([label, nodes]) => [createElement("dt", {}, label), createElement("dd", {}, nodes)];
  return (
    pair.change && [
      renderHeading(2, "How sure it is"),
      createElement("dl", { class: "facts" }, listVerdictFacts(pair).map(renderFact)),
    ]
  );
}

function renderNumbers(pair, profile, colors) {
  const pairIds = [...new Set([pair.id, ...colors.keys()])];
  const columns = [
    ["period", periods.map((period) => formatPeriodCell(period.name))],
    ["per million", computeRates(pair.counts)],
    ...(pair.intervals
      ? [
          ["low", pair.intervals.low],
          ["high", pair.intervals.high],
        ]
      : []),
    ...pairIds.map((id) => [renderWord(getPartner(profile, id)), getPairCounts(id)]),
    ["all collocates", profile.totals],
  ];
  const rows = periods.map(({ index }) => columns.map(([, values]) => values[index]));
  const table = renderTable(
    "Numbers by period",
    columns.map(([name]) => name),
    rows,
  );
  return createElement(
    "details",
    { class: "numbers" },
    createElement("summary", {}, "The numbers behind the charts"),
    table,
  );
}

function renderProposals(proposals) {
  const renderProposal = (proposal) =>
    createElement(
      "li",
      {},
      createElement("strong", {}, renderProposalName(proposal)),
      createElement("span", { class: "note" }, " ", renderTerm("score"), ` ${proposal.score.toFixed(2)}`),
      renderParagraph(describeProposal(proposal)),
    );
  return createElement("ol", { class: "cards proposals" }, proposals.map(renderProposal));
}

function describeMissingSuccessor(pair) {
  const member = pair.memberships.find((membership) => membership.pair === pair.id);
  if (!member) return ["No ", renderTerm("successor"), " was found: no similar expression gained what this pair lost."];
  const name = renderWord(getPair(member.new_pair).name);
  return ["Its family points to ", name, ", but this pair alone does not establish a ", renderTerm("successor"), "."];
}

function renderReplacements(pair, colors) {
  const successors = pair.proposals.filter(isSuccessor);
  const paraphrases = pair.proposals.filter((proposal) => !isSuccessor(proposal));
  const { successor } = pair;
  const newPair = successor?.midpoint != null && successor.new_pair != null && getPair(successor.new_pair);
  const curve =
    newPair &&
    renderCurveChart(
      [renderWord(newPair.name), " as a share of the two"],
      pair.counts,
      newPair.counts,
      colors.get(newPair.id),
      successor,
    );
  return [
    (successor || pair.change?.replacement) && [
      renderHeading(2, "What replaced it"),
      successor
        ? [
            renderNote("Each ", renderTerm("successor"), " is a proposal. Read the sentences before you rely on it."),
            renderColumns(renderProposals(successors), curve),
          ]
        : renderParagraph(describeMissingSuccessor(pair)),
    ],
    paraphrases.length > 0 && [
      renderHeading(2, "Other ways to say it"),
      renderNote("A ", renderTerm("paraphrase"), " existed beside this pair, and did not take over from it."),
      renderProposals(paraphrases),
    ],
  ];
}

function describeText(textId) {
  const { name, period, year, author } = texts.get(textId);
  return [year == null ? formatPeriodCell(periods[period].name) : formatYear(year), author, name]
    .filter(Boolean)
    .join(" · ");
}

function renderExamples(name, examples, explanation) {
  const renderPart = (part, index) => (index % 2 ? createElement("mark", {}, part) : part);
  const renderExample = ({ sentence, text }) =>
    createElement(
      "blockquote",
      { dir: "auto" },
      sentence.split("\t").map(renderPart),
      createElement("cite", {}, describeText(text)),
    );
  return createElement(
    "div",
    {},
    renderHeading(3, renderWord(name)),
    examples.map(renderExample),
    renderNote(explanation),
  );
}

function renderPairExamples(pair) {
  const command = renderCommand("examples", "CORPUS", pair.base, pair.collocate, "--relation", pair.relation.name);
  const explanation = pair.examples.length
    ? pair.examples.length < pair.frequency && ["All its sentences: ", command]
    : ["This report holds only a sample of sentences, and none of this pair. To read them, run ", command];
  return renderExamples(pair.name, pair.examples, explanation);
}

/** Render the sentences of a proposal that is a single verb, or that is not a pair of this corpus. */
function renderVerbExamples(relation, proposal) {
  if (proposal.kind !== "verb") return null;
  const verb = proposal.new_collocate;
  const examples = getVerbExamples(relation, verb);
  const command = renderCommand("concordance", "CORPUS", "--collocate", verb, "--window", "0");
  const reason = `This report has only sentences of ${relation.name} pairs, and none of them with this verb. `;
  return renderExamples(verb, examples, [!examples.length && reason, "To read all its uses, run ", command]);
}

function renderSentences(pair, otherPair) {
  if (!hasSentences) {
    return renderNote(
      "This report has no sentences, because the corpus files were missing or had changed when it was made.",
    );
  }
  const verb = pair.proposals.find((proposal) => proposal.kind === "verb");
  return renderColumns(
    renderPairExamples(pair),
    otherPair && renderPairExamples(otherPair),
    verb && renderVerbExamples(pair.relation, verb),
  );
}

function renderSources(pair) {
  const rows = pair.sources.map(({ text, count }) => [describeText(text), count]);
  const isComplete = rows.reduce((total, [, count]) => total + count, 0) === pair.frequency;
  return (
    rows.length > 0 && [
      renderHeading(2, isComplete ? "The texts that have it" : "The texts that have it most often"),
      renderTable("Texts", ["text", "occurrences"], rows),
    ]
  );
}

/** Return the pair to show beside this one: its successor, its predecessor, its partner in a family, or a paraphrase. */
function findCounterpart(pair) {
  const member = pair.memberships[0];
  const id =
    pair.successor?.new_pair ??
    pair.successions[0]?.pair ??
    (member?.pair === pair.id ? member.new_pair : member?.pair) ??
    pair.proposals[0]?.new_pair;
  return id == null ? null : getDetailedPair(id);
}

/** Give a counterpart with another base the color that it has in its own view, unless that is taken. */
function colorLines(pair, otherPair, colors) {
  if (!otherPair || otherPair.base === pair.base) return colors;
  const lineColors = new Map(colors);
  lineColors.set(otherPair.id, colorProfile(getBaseProfile(otherPair), [otherPair.id]).get(otherPair.id));
  if (lineColors.get(otherPair.id) === lineColors.get(pair.id))
    lineColors.set(Math.max(pair.id, otherPair.id), RESERVE_COLORS[1]);
  return lineColors;
}

export function renderPairView(address) {
  const relation = findRelation(address.get("relation"));
  const id = relation && findPairId(relation, address.get("base"), address.get("collocate"));
  if (id == null) return null;
  const pair = getDetailedPair(id);
  const otherPair = findCounterpart(pair);
  const chartedPairs = otherPair ? [pair, otherPair] : [pair];
  const profile = getBaseProfile(pair);
  const colors = colorProfile(
    profile,
    chartedPairs.filter(({ base }) => base === pair.base).map((chartedPair) => chartedPair.id),
  );
  const lineColors = colorLines(pair, otherPair, colors);
  const segments = computeSegments(pair, profile.totals);
  return [
    renderHeading(1, renderWord(pair.name)),
    renderSummary(pair),
    renderVerdict(pair, segments),
    renderColumns(renderRateChart(chartedPairs, lineColors, segments), renderShareChart(profile, colors)),
    renderNumbers(pair, profile, colors),
    renderParagraph(renderLink({ view: "word", word: pair.base }, "All partners of ", renderWord(pair.base))),
    renderFacts(pair),
    renderReplacements(pair, lineColors),
    renderHeading(2, "Sentences"),
    renderSentences(pair, otherPair),
    renderSources(pair),
  ];
}
