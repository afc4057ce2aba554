// The charts of rates, of shares and of S-curves.

import { renderPairLink } from "./address.js";
import {
  CHARACTER_WIDTH,
  drawSwatch,
  formatFraction,
  getCenter,
  getFraction,
  getSpan,
  getTime,
  getX,
  MIN_PLOT_WIDTH,
  PLOT_BOTTOM,
  PLOT_TOP,
  renderLegend,
  renderPlot,
} from "./axes.js";
import { findMaximum, makeRange, sumValues } from "./collections.js";
import { REMAINDER_COLOR } from "./colors.js";
import { computeRates, getPair, getPartner, hasYears, periods } from "./data.js";
import { createElement, createShape, renderWord } from "./dom.js";
import { formatCount, formatInteger, formatNumber, formatPeriodCell } from "./format.js";
import { getChangeInterval } from "./steps.js";
import { renderTerm } from "./terms.js";

const MARKER_RADIUS = periods.length > 30 ? 2 : 4;
const CURVE_SEGMENT_COUNT = 80;
const PERCENT_SCALE = { maxValue: 100, unit: "%" };
const HAS_BAR_TOTALS = getFraction(periods[0].stop) > 1 / 13;

const drawTooltip = (text) => createShape("title", {}, text);
const renderFigure = (name, title, plot, legend, ...caption) =>
  createElement(
    "figure",
    { class: name },
    createElement("h3", {}, title),
    plot,
    legend,
    createElement("figcaption", {}, caption),
  );

export function renderSparkline(counts) {
  const rates = computeRates(counts);
  const maxRate = findMaximum(rates) || 1;
  const xs = periods.map((period) => (96 * getFraction(getCenter(period))).toFixed(1));
  const points = rates.map((rate, index) => `${xs[index]},${(22 - (20 * rate) / maxRate).toFixed(1)}`).join(" ");
  const label = `Per million words: ${formatNumber(rates[0])} at first, ${formatNumber(rates.at(-1))} at last`;
  return createShape(
    "svg",
    { class: "sparkline", viewBox: "0 0 96 24", preserveAspectRatio: "none", role: "img", "aria-label": label },
    createShape("polygon", { points: `${xs[0]},22 ${points} ${xs.at(-1)},22` }),
    createShape("polyline", { points }),
  );
}

function drawChange(change, segments) {
  const interval = getChangeInterval(change);
  const labels = segments.length > 2 ? ["rise", "fall"] : ["change"];
  const drawChangePoint = ({ firstPeriod }, index) => {
    const x = getX(firstPeriod.start);
    const anchor = segments.length > 2 ? ["end", "start"][index] : "middle";
    return [
      createShape("line", { class: "change", x1: x, x2: x, y1: PLOT_TOP - 3, y2: PLOT_BOTTOM }),
      createShape("text", { x, y: PLOT_TOP - 7, "text-anchor": anchor }, labels[index]),
    ];
  };
  return [
    interval &&
      createShape("rect", {
        class: "band",
        ...getSpan(interval.start, interval.stop),
        y: PLOT_TOP,
        height: PLOT_BOTTOM - PLOT_TOP,
      }),
    segments.slice(1).map(drawChangePoint),
  ];
}

const drawMarker = ({ color, isDashed }, cx, cy, r, tooltip) =>
  createShape(
    "circle",
    { cx, cy, r, stroke: color.fill, "stroke-width": 1.5, fill: isDashed ? "#fff" : color.fill },
    tooltip,
  );

function drawSeries(series, getY) {
  const { pair, color, isDashed, shift } = series;
  const ys = computeRates(pair.counts).map(getY);
  const xs = periods.map((period) => getX(getCenter(period) + shift * (period.stop - period.start)));
  const drawInterval = (x, index) =>
    createShape("line", {
      class: "interval",
      x1: x,
      x2: x,
      y1: getY(pair.intervals.low[index]),
      y2: getY(pair.intervals.high[index]),
    });
  // The line is broken where a span of time has no texts.
  const drawLink = (period, index) =>
    period.start === periods[index - 1]?.stop &&
    createShape("line", {
      x1: xs[index - 1],
      x2: xs[index],
      y1: ys[index - 1],
      y2: ys[index],
      "stroke-dasharray": isDashed ? "6 3" : null,
    });
  const drawPoint = (period, index) => {
    const text = `${pair.name}, ${formatPeriodCell(period.name)}: ${formatCount(pair.counts[index], "occurrence")}`;
    return drawMarker(series, xs[index], ys[index], MARKER_RADIUS, drawTooltip(text));
  };
  return createShape(
    "g",
    { class: "series", stroke: color.fill },
    pair.intervals && xs.map(drawInterval),
    periods.map(drawLink),
    periods.map(drawPoint),
  );
}

/** Chart the rates of one or two pairs, with the change of the first. `colors` maps pair ids to colors. */
export function renderRateChart(pairs, colors, segments) {
  const [pair] = pairs;
  const minId = Math.min(...pairs.map(({ id }) => id));
  const allSeries = pairs.map((shownPair) => {
    const isDashed = shownPair.id !== minId;
    return {
      pair: shownPair,
      color: colors.get(shownPair.id),
      isDashed,
      shift: (pairs.length - 1) * (isDashed ? 0.08 : -0.08),
    };
  });
  const maxRate = findMaximum(pairs.flatMap(({ counts }) => computeRates(counts)));
  const maxBound = findMaximum([maxRate, ...pairs.flatMap(({ intervals }) => intervals?.high ?? [])]);
  const drawLevel = ({ firstPeriod, lastPeriod, rate }, getY) =>
    createShape("line", {
      class: "level",
      x1: getX(firstPeriod.start),
      x2: getX(lastPeriod.stop),
      y1: getY(rate),
      y2: getY(rate),
      stroke: allSeries[0].color.fill,
    });
  // The wide interval of one small period must not flatten the lines.
  const plot = renderPlot(
    `The rate of ${pair.name} by period`,
    { maxValue: Math.min(maxBound, 2 * maxRate) },
    (getY) => [
      segments.length > 0 && drawChange(pair.change, segments),
      segments.map((segment) => drawLevel(segment, getY)),
      allSeries.map((series) => drawSeries(series, getY)),
    ],
  );
  const legend = renderLegend(
    allSeries.map((series) => [
      drawMarker(series, 6, 6, 4),
      series.pair === pair ? renderWord(pair.name) : renderPairLink(series.pair),
    ]),
  );
  return renderFigure(
    "rates",
    "Occurrences in a million words",
    plot,
    legend,
    pair.intervals && [
      "The vertical bars are 90% intervals that allow for differences between ",
      renderTerm("witness", "witnesses"),
      ". ",
    ],
    segments.length > 0 && "The broad horizontal lines are the rates before and after the change. ",
    segments.length > 0 && getChangeInterval(pair.change) && "The shaded band is the 90% interval of its time.",
  );
}

function drawStack(period, layers, total, getY) {
  const margin = 0.06 * (period.stop - period.start);
  const span = getSpan(period.start + margin, period.stop - margin);
  const labelWidth = 1.7 * MIN_PLOT_WIDTH * (getFraction(period.stop) - getFraction(period.start));
  let stackedCount = 0;
  return layers.map(({ name, color, counts }) => {
    const count = counts[period.index];
    if (!count) return null;
    const bottom = getY((100 * stackedCount) / total);
    stackedCount += count;
    const y = getY((100 * stackedCount) / total);
    const tooltip = drawTooltip(
      `${name}, ${formatPeriodCell(period.name)}: ${formatInteger(count)} of ${formatInteger(total)}`,
    );
    const hasLabel = color !== REMAINDER_COLOR && bottom - y > 13 && CHARACTER_WIDTH * name.length < 0.9 * labelWidth;
    return [
      createShape("rect", { class: "layer", ...span, y, height: bottom - y, fill: color.fill }, tooltip),
      hasLabel &&
        createShape(
          "text",
          { class: "layer-name", x: getX(getCenter(period)), y: (y + bottom) / 2 + 4, style: `fill:${color.text}` },
          name,
        ),
    ];
  });
}

/** Chart how the partners of a word share it. `colors` maps the ids of the pairs to show to their colors. */
export function renderShareChart(profile, colors) {
  const layers = [...colors].map(([id, color]) => ({ pair: getPair(id), name: getPartner(profile, id), color }));
  for (const layer of layers) layer.counts = layer.pair.counts;
  const remainder = profile.totals.map((total, index) => total - sumValues(layers.map(({ counts }) => counts[index])));
  const entries = layers.map(({ pair, name, color }) => [drawSwatch(color), renderPairLink(pair, name)]);
  if (remainder.some(Boolean)) {
    const otherCount = profile.pairIds.length - layers.length;
    layers.push({ name: "others", color: REMAINDER_COLOR, counts: remainder });
    entries.push([drawSwatch(REMAINDER_COLOR), profile.omittedCount ? "others" : formatCount(otherCount, "other")]);
  }
  const plot = renderPlot(
    `The shares of the ${profile.partnerRole}s of ${profile.word} by period`,
    PERCENT_SCALE,
    (getY) =>
      periods.map((period) => [
        drawStack(period, layers, profile.totals[period.index], getY),
        HAS_BAR_TOTALS &&
          createShape(
            "text",
            { class: "bar-total", x: getX(getCenter(period)), y: PLOT_TOP - 5 },
            formatInteger(profile.totals[period.index]),
          ),
      ]),
  );
  const title = [`The ${profile.partnerRole}s of `, renderWord(profile.word)];
  return renderFigure(
    "shares",
    title,
    plot,
    renderLegend(entries),
    "The share of each ",
    renderTerm(profile.partnerRole),
    ", stacked from below in this order.",
    HAS_BAR_TOTALS && " The number above a bar is its occurrences.",
  );
}

function drawCurve({ midpoint, midpoint_low, midpoint_high, slope }, getY) {
  const getCurveY = (fraction) => getY(100 / (1 + Math.exp((-slope * (getTime(fraction) - midpoint)) / 100)));
  const drawSegment = (index) => {
    const [start, stop] = [index / CURVE_SEGMENT_COUNT, (index + 1) / CURVE_SEGMENT_COUNT];
    return createShape("line", {
      x1: formatFraction(start),
      x2: formatFraction(stop),
      y1: getCurveY(start),
      y2: getCurveY(stop),
    });
  };
  return [
    midpoint_low != null &&
      midpoint_high != null &&
      createShape("rect", {
        class: "band",
        ...getSpan(midpoint_low, midpoint_high),
        y: PLOT_TOP,
        height: PLOT_BOTTOM - PLOT_TOP,
      }),
    slope != null && createShape("g", { class: "curve" }, makeRange(0, CURVE_SEGMENT_COUNT).map(drawSegment)),
  ];
}

/** Chart the share of a new expression in its competition with an old one, with the S-curve `fit` if there is one. */
export function renderCurveChart(title, oldCounts, newCounts, color, fit) {
  const totals = oldCounts.map((count, index) => count + newCounts[index]);
  const maxTotal = findMaximum(totals);
  const hasFit = hasYears && fit.midpoint != null;
  const drawPoint = ({ name, index }, getY) => {
    const tooltip = drawTooltip(
      `${formatPeriodCell(name)}: ${formatInteger(newCounts[index])} of ${formatInteger(totals[index])}`,
    );
    const radius = 1.5 + 1.5 * MARKER_RADIUS * Math.sqrt(totals[index] / maxTotal);
    return drawMarker(
      { color },
      getX(getCenter(periods[index])),
      getY((100 * newCounts[index]) / totals[index]),
      radius,
      tooltip,
    );
  };
  const plot = renderPlot(
    "The share of the new expression by period",
    { ...PERCENT_SCALE, isInYears: hasFit },
    (getY) => [
      hasFit && drawCurve(fit, getY),
      periods.map((period) => totals[period.index] > 0 && drawPoint(period, getY)),
    ],
  );
  return renderFigure(
    "competition",
    title,
    plot,
    null,
    "A point is a period, and its size shows the occurrences of both.",
    hasFit && fit.slope != null && " The curve is fitted to the texts' years.",
    hasFit && fit.midpoint_low != null && [" The band is the 95% interval of the ", renderTerm("midpoint"), "."],
  );
}
