// A family of change as a timeline of its bases.
import { renderFamilyName, renderPairLink, renderWordLink } from "./address.js";
import { drawSwatch, drawTimeAxis, getCenter, getFraction, getSpan, getX, renderLegend } from "./axes.js";
import { renderCurveChart } from "./charts.js";
import { sumValues } from "./collections.js";
import { assignColors } from "./colors.js";
import { changeByPair, families, findPeriod, findRelation, getPair, getPairCounts, hasYears, periods } from "./data.js";
import { createElement, createShape, joinNodes, renderHeading, renderNote, renderWord } from "./dom.js";
import { formatCount, formatInteger, formatPeriodCell, formatPeriodRange, formatYear } from "./format.js";
import { getChangeInterval } from "./steps.js";
import { renderTerm } from "./terms.js";
import { describeCurve, formatMidpointInterval } from "./wording.js";

const AXIS_HEADER_HEIGHT = 24;
const CELL_HEIGHT = 20;
const MIN_TIMELINE_WIDTH = 200;

/** Return the time of a base's switch on the time axis, and its interval if one is known. */
function locateSwitch(member) {
  if (hasYears && member.midpoint != null) {
    const hasInterval = member.midpoint_low != null && member.midpoint_high != null;
    return {
      time: member.midpoint,
      interval: hasInterval && { start: member.midpoint_low, stop: member.midpoint_high },
    };
  }
  const change = changeByPair.get(member.pair);
  const time = getCenter(findPeriod(member.switch_period));
  const interval = change?.change_period === member.switch_period && getChangeInterval(change);
  return { time, interval: interval && interval.start <= time && time <= interval.stop && interval };
}

function drawTimelineRow(member, oldColor, newColor) {
  const oldCounts = getPairCounts(member.pair);
  const newCounts = getPairCounts(member.new_pair);
  const drawCell = ({ name, index, start, stop }) => {
    const total = oldCounts[index] + newCounts[index];
    if (!total) return null;
    const span = getSpan(start, stop);
    const oldHeight = (CELL_HEIGHT * oldCounts[index]) / total;
    return createShape(
      "g",
      { class: "cell" },
      createShape(
        "title",
        {},
        `${formatPeriodCell(name)}: ${formatInteger(oldCounts[index])} old, ${formatInteger(newCounts[index])} new`,
      ),
      oldCounts[index] > 0 && createShape("rect", { ...span, y: 0, height: oldHeight, fill: oldColor.fill }),
      newCounts[index] > 0 &&
        createShape("rect", { ...span, y: oldHeight, height: CELL_HEIGHT - oldHeight, fill: newColor.fill }),
    );
  };
  const { time, interval } = locateSwitch(member);
  const y = CELL_HEIGHT / 2;
  const isOnAxis = getFraction(time) > 0 && getFraction(time) < 1;
  return createShape(
    "svg",
    { height: CELL_HEIGHT, "aria-hidden": true },
    periods.map(drawCell),
    interval &&
      createShape("line", { class: "switch", x1: getX(interval.start), x2: getX(interval.stop), y1: y, y2: y }),
    createShape("circle", { class: isOnAxis ? "switch" : "switch outside", cx: getX(time), cy: y, r: 4 }),
  );
}

function renderTimeline(family, oldColor, newColor) {
  const sortedMembers = family.members.toSorted(
    (first, second) => locateSwitch(first).time - locateSwitch(second).time,
  );
  const axisOptions = { isInYears: hasYears, hasLabelsAbove: true, width: MIN_TIMELINE_WIDTH };
  const renderRow = (member) => {
    const pair = getPair(member.pair);
    const date =
      member.midpoint == null
        ? formatPeriodCell(member.switch_period)
        : [formatYear(member.midpoint), createElement("span", { class: "wide note" }, formatMidpointInterval(member))];
    return createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, renderPairLink(pair, pair.base)),
      createElement("td", { class: "time" }, drawTimelineRow(member, oldColor, newColor)),
      createElement("td", { class: "date" }, date),
      [pair, getPair(member.new_pair)].map(({ frequency }) =>
        createElement("td", { class: "number wide" }, formatInteger(frequency)),
      ),
    );
  };
  const head = createElement(
    "tr",
    {},
    createElement("th", { scope: "col" }, renderTerm("base")),
    createElement(
      "th",
      { scope: "col", class: "time", "aria-label": "Timeline" },
      createShape("svg", { height: AXIS_HEADER_HEIGHT }, drawTimeAxis(AXIS_HEADER_HEIGHT, axisOptions)),
    ),
    createElement("th", { scope: "col", class: "date" }, "switch"),
    [family.collocate, family.new_collocate].map((word) =>
      createElement("th", { scope: "col", class: "number wide" }, renderWord(word)),
    ),
  );
  return createElement(
    "table",
    { class: "timeline" },
    createElement("thead", {}, head),
    createElement("tbody", {}, sortedMembers.map(renderRow)),
  );
}

/** Date a family as its timeline does: by its midpoint if its bases have theirs, and otherwise by their periods. */
function formatFamilyDate(family) {
  if (family.midpoint != null) return ` around ${formatYear(family.midpoint)}`;
  const hasMidpoints = family.members.some((member) => member.midpoint != null);
  return hasMidpoints ? "" : ` ${formatPeriodRange(family.first_period, family.last_period)}`;
}

export function describeFamily(family, hasDate = true) {
  const verb = family.kind === "spelling" ? "changed the spelling or the lemma of this collocate" : "switched";
  return `${formatCount(family.size, "base")} ${verb}${hasDate ? formatFamilyDate(family) : ""}.`;
}

export function renderFamilyView(address) {
  const family = families.find((candidate) =>
    ["relation", "collocate", "new_collocate"].every((name) => candidate[name] === address.get(name)),
  );
  if (!family?.members.length) return null;
  const { pair: oldId, new_pair: newId } = family.members[0];
  const [oldColor, newColor] = assignColors(findRelation(family.relation), "collocate", [oldId, newId]).values();
  const sumCounts = (column) => {
    const memberCounts = family.members.map((member) => getPairCounts(member[column]));
    return periods.map(({ index }) => sumValues(memberCounts.map((counts) => counts[index])));
  };
  const hasMidpoints = hasYears && family.members.some((member) => member.midpoint != null);
  const hasPeriods = !hasMidpoints || family.members.some((member) => member.midpoint == null);
  const evidence = `The evidence is strong for ${family.with_evidence < family.size ? formatInteger(family.with_evidence) : "all"} of them.`;
  return [
    renderHeading(1, renderFamilyName(family)),
    renderNote(
      `${family.relation} · a `,
      renderTerm("family"),
      " of change from ",
      renderWordLink(family.collocate),
      " to ",
      renderWordLink(family.new_collocate),
    ),
    createElement(
      "p",
      { class: "lead" },
      joinNodes(
        [describeFamily(family, family.midpoint == null), family.with_evidence > 0 && evidence, describeCurve(family)],
        " ",
      ),
    ),
    renderCurveChart(
      [renderWord(family.new_collocate), " as a share of the two, with these bases"],
      sumCounts("pair"),
      sumCounts("new_pair"),
      newColor,
      family,
    ),
    renderHeading(2, "The bases in the order of their switch"),
    renderNote(
      `The colors show the shares of the two collocates in each period. `,
      hasMidpoints && ["A year is the ", renderTerm("midpoint"), " of a base, and its line is the 95% interval. "],
      hasPeriods && "A base that is dated by its period has the 90% interval of the old pair's change.",
    ),
    renderLegend([
      [drawSwatch(oldColor), renderWord(family.collocate)],
      [drawSwatch(newColor), renderWord(family.new_collocate)],
    ]),
    renderTimeline(family, oldColor, newColor),
  ];
}
