// The view of one word: all its partners, by relation and period.
import { renderFamilyLink, renderPairLink, renderWordLink } from "./address.js";
import { renderShareChart, renderSparkline } from "./charts.js";
import { sumValues } from "./collections.js";
import { colorProfile } from "./colors.js";
import { about, families, getPair, getPartner, getProfile, periods, relations, words } from "./data.js";
import {
  createElement,
  joinNodes,
  paginateRows,
  renderCommand,
  renderHeading,
  renderNote,
  renderParagraph,
  renderScrollRegion,
  renderWord,
} from "./dom.js";
import { formatCount, formatInteger, formatPeriodLabel } from "./format.js";
import { renderTerm } from "./terms.js";
import { formatChangeLabel, isSupported } from "./wording.js";

function renderCountCell(count, total) {
  const opacity = count ? (0.04 + 0.5 * Math.sqrt(count / total)).toFixed(2) : 0;
  return createElement(
    "td",
    { class: "number count", style: `--opacity:${opacity}` },
    count ? formatInteger(count) : "·",
  );
}

function renderPartnerTable(profile) {
  const renderRow = (id) => {
    const pair = getPair(id);
    return createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, renderPairLink(pair, getPartner(profile, id))),
      createElement("td", { class: "number total" }, formatInteger(pair.frequency)),
      pair.counts.map((count, index) => renderCountCell(count, profile.totals[index])),
      createElement("td", {}, renderSparkline(pair.counts)),
      createElement(
        "td",
        {},
        isSupported(pair.change) && [
          formatChangeLabel(pair.change),
          createElement("span", { class: "note" }, ` (${pair.change.evidence})`),
        ],
      ),
    );
  };
  const renderHeader = (text, className) => createElement("th", { scope: "col", class: className }, text);
  const head = createElement(
    "thead",
    {},
    createElement(
      "tr",
      {},
      renderHeader(renderTerm(profile.partnerRole)),
      renderHeader("all", "number"),
      periods.map((period) => renderHeader(formatPeriodLabel(period), "number")),
      renderHeader("rate"),
      renderHeader("change"),
    ),
    createElement(
      "tr",
      { class: "totals" },
      createElement("th", { scope: "row" }, "all"),
      [sumValues(profile.totals), ...profile.totals].map((total) =>
        createElement("td", { class: "number" }, formatInteger(total)),
      ),
      createElement("td", { colspan: 2 }, renderSparkline(profile.totals)),
    ),
  );
  const body = createElement("tbody", {});
  const button = paginateRows(`${profile.role} ${profile.relation.name}`, body, profile.pairIds, renderRow);
  const label = `The ${profile.partnerRole}s of ${profile.word} in ${profile.relation.name}`;
  return [renderScrollRegion(label, createElement("table", { class: "partners" }, head, body)), button];
}

function renderProfile(profile) {
  const { relation, role, partnerRole, word, pairIds, totals, omittedCount } = profile;
  const size = `${formatCount(sumValues(totals) - omittedCount, "occurrence")} with ${formatCount(pairIds.length, partnerRole)}.`;
  return createElement(
    "section",
    {},
    renderHeading(2, `${relation.name}, as the `, renderTerm(role)),
    renderParagraph(size),
    omittedCount > 0 &&
      renderNote(
        `This report omits pairs with fewer than ${about.min_frequency} occurrences, which add up to ${formatInteger(omittedCount)} more. They are in `,
        renderCommand("profile", "CORPUS", word, "--relation", relation.name),
      ),
    renderShareChart(profile, colorProfile(profile)),
    renderNote("The cells are occurrences, shaded by their share of the period."),
    renderPartnerTable(profile),
  );
}

export function renderWordView(address) {
  const word = address.get("word");
  const wordId = words.indexOf(word);
  if (wordId < 0) return null;
  const profiles = relations
    .flatMap((relation) => ["base", "collocate"].map((role) => getProfile(relation, role, wordId)))
    .filter((profile) => profile.pairIds.length)
    .sort((first, second) => sumValues(second.totals) - sumValues(first.totals));
  const sections = profiles.map(renderProfile);
  const renderJump = ({ relation, role }, index) =>
    createElement(
      "button",
      { class: "action", type: "button", click: () => sections[index].scrollIntoView() },
      `${relation.name}, as the ${role}`,
    );
  const familyLinks = families
    .filter((family) => [family.collocate, family.new_collocate].includes(word))
    .map(renderFamilyLink);
  const phraseLinks = words.filter((phrase) => phrase.startsWith(`${word} `)).map(renderWordLink);
  return [
    renderHeading(1, renderWord(word)),
    phraseLinks.length > 0 && renderNote("Counted separately: ", joinNodes(phraseLinks, ", "), "."),
    familyLinks.length > 0 &&
      renderParagraph("Its ", renderTerm("family", "families"), " of change: ", joinNodes(familyLinks, ", "), "."),
    profiles.length > 1 && createElement("p", { class: "controls" }, profiles.map(renderJump)),
    sections,
  ];
}
