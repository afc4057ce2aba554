// The corpus, the shuffled-date check, and what the other files of the run add.
import { findMaximum, sumValues } from "./collections.js";
import { about, changes, families, frequencies, periods, relations } from "./data.js";
import { createElement, renderHeading, renderNote, renderParagraph, renderTable } from "./dom.js";
import { formatCount, formatInteger, formatPeriodCell } from "./format.js";
import { describeOmissions } from "./search-view.js";
import { renderTerm } from "./terms.js";

function renderPeriodTotals() {
  const columns = ["texts", "witnesses", "words", ...relations.map(({ name }) => name)];
  const header = [
    "period",
    "texts",
    renderTerm("witness", "witnesses"),
    "words",
    ...relations.map(({ name }) => `${name} tokens`),
  ];
  const rows = periods.map((period) => [formatPeriodCell(period.name), ...columns.map((name) => period[name])]);
  return [
    renderParagraph(`The periods come from ${about.periods_from}. The texts form ${about.witnesses}.`),
    createElement("div", { class: "periods" }, renderTable("The corpus by period", header, rows)),
  ];
}

function renderSkippedInput() {
  const skippedFiles =
    about.skipped_file_count > 0 && `files that are not corpus files: ${formatInteger(about.skipped_file_count)}`;
  const lines = [...about.damage, ...about.notes, skippedFiles].filter(Boolean);
  if (!lines.length) return renderParagraph("No input was left out.");
  return [
    renderHeading(3, "Left out"),
    createElement(
      "ul",
      {},
      lines.map((line) => createElement("li", {}, line)),
    ),
  ];
}

function renderShuffleCheck() {
  const shuffleCount = relations[0].strong_with_shuffled_dates.length;
  const rows = relations.map(({ name, strong, strong_with_shuffled_dates: counts }) => [
    name,
    strong,
    sumValues(counts) / (counts.length || 1),
    findMaximum(counts),
  ]);
  return [
    renderHeading(2, "The shuffled-date check"),
    renderParagraph(
      "The dates were shuffled among the ",
      renderTerm("witness", "witnesses"),
      ` ${shuffleCount} times, and every pair was tested again. Whatever is strong then is chance.`,
    ),
    renderTable("Strong pairs", [renderTerm("relation"), "true dates", "shuffled, mean", "shuffled, most"], rows),
    renderParagraph(
      "The check cannot see a drift of genre, of topic or of the parser's quality that goes with the dates.",
    ),
  ];
}

function renderFiles() {
  const renderFile = (name) => createElement("code", {}, `${name}.${about.table_format}`);
  const omittedFamilyCount = about.family_count - families.length;
  return [
    renderHeading(2, "What the other files add"),
    renderParagraph(
      `This page has the counts of ${formatCount(frequencies.length, "pair")}, and the verdicts of ${formatInteger(changes.length)}. `,
      describeOmissions(),
    ),
    renderParagraph(
      renderFile("changes"),
      " has more columns, and ",
      renderFile("replacements"),
      " has every proposal. ",
      omittedFamilyCount > 0 && [
        renderFile("shifts"),
        ` has ${formatCount(omittedFamilyCount, "more family", "more families")}. `,
      ],
      createElement("code", {}, "run.json"),
      " has the settings, and the location of any damaged input.",
    ),
    renderNote(
      `Made by collodrift ${about.version}`,
      about.preset === "paper" && ", with types of change by the rule of the paper by Garcia and García-Salido (2019)",
      ".",
    ),
  ];
}

export function renderCorpusView() {
  return [
    renderHeading(1, "The corpus"),
    renderPeriodTotals(),
    renderSkippedInput(),
    renderShuffleCheck(),
    renderFiles(),
  ];
}
