// The frame of every chart. x is a percentage of the width, so a chart fits any screen without scaling its text.
import { clampValue, findMaximum, makeRange } from "./collections.js";
import { about, periods } from "./data.js";
import { createElement, createShape } from "./dom.js";
import { formatNumber, formatPeriodLabel, formatYear } from "./format.js";

export const PLOT_TOP = 18;
export const PLOT_BOTTOM = 228;
export const MIN_PLOT_WIDTH = 280; // in pixels; labels must not collide at this width
export const CHARACTER_WIDTH = 6.5;
const AXIS_HEIGHT = 28;
const AXIS_START = periods[0].start;
const AXIS_LENGTH = periods.at(-1).stop - AXIS_START;

export const getFraction = (time) => clampValue((time - AXIS_START) / AXIS_LENGTH, 0, 1);
export const formatFraction = (fraction) => `${(100 * fraction).toFixed(2)}%`;
export const getX = (time) => formatFraction(getFraction(time));
export const getCenter = (period) => (period.start + period.stop) / 2;
export const getTime = (fraction) => AXIS_START + fraction * AXIS_LENGTH;
/** Return the attributes `x` and `width` of the range `[start, stop)` of the time axis. */
export const getSpan = (start, stop) => ({
  x: getX(start),
  width: formatFraction(getFraction(stop) - getFraction(start)),
});

/** Return the smallest of 1, 2 and 5 times a power of ten that divides `length` into at most `maxCount` steps. */
function chooseStep(length, maxCount) {
  const power = 10 ** Math.floor(Math.log10(length / maxCount));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => length / step <= maxCount);
}

function listTimeTicks(width, isInYears) {
  if (isInYears || about.axis.kind === "years") {
    const step = Math.max(chooseStep(AXIS_LENGTH, Math.floor(width / (AXIS_START < 0 ? 55 : 40))), 1);
    const multiples = makeRange(Math.ceil(AXIS_START / step), Math.floor((AXIS_START + AXIS_LENGTH) / step) + 1);
    return multiples.map((multiple) => ({ time: multiple * step, label: formatYear(multiple * step) }));
  }
  const ticks = periods.map((period) => ({ time: getCenter(period), label: formatPeriodLabel(period) }));
  const labelWidth = CHARACTER_WIDTH * findMaximum(ticks.map(({ label }) => label.length)) + 6;
  const stride = Math.ceil(labelWidth / (width * getFraction(periods[0].stop)));
  return ticks.filter((_, index) => index % stride === 0);
}

/** Draw the time axis at the height `y`. Centuries are labelled as such unless `isInYears` is set. */
export function drawTimeAxis(y, { isInYears = false, hasLabelsAbove = false, width = MIN_PLOT_WIDTH }) {
  const direction = hasLabelsAbove ? -1 : 1;
  const drawTick = ({ time, label }) => [
    createShape("line", { class: "tick", x1: getX(time), x2: getX(time), y1: y, y2: y + 5 * direction }),
    createShape("text", { x: getX(time), y: y + 4 + 15 * direction, "text-anchor": "middle" }, label),
  ];
  const line = createShape("line", { class: "axis", x1: 0, x2: "100%", y1: y, y2: y });
  return createShape("g", { class: "time-axis" }, line, listTimeTicks(width, isInYears).map(drawTick));
}

/** Render a chart with both axes. `drawMarks` gets the function that maps a value to its y coordinate. */
export function renderPlot(label, { maxValue, unit = "", isInYears }, drawMarks) {
  const step = unit === "%" ? 25 : chooseStep(maxValue, 5);
  const stepCount = Math.ceil(maxValue / step);
  const getY = (value) => PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * Math.min(value / (stepCount * step), 1);
  const drawGridLine = (value) => [
    createShape("line", { class: "grid", x1: 0, x2: "100%", y1: getY(value), y2: getY(value) }),
    createShape(
      "text",
      { class: "value", x: -6, y: getY(value), dy: 4, "text-anchor": "end" },
      formatNumber(value) + unit,
    ),
  ];
  const attributes = { class: "plot", height: PLOT_BOTTOM + AXIS_HEIGHT, role: "img", "aria-label": label };
  const grid = makeRange(0, stepCount + 1).map((index) => drawGridLine(index * step));
  return createShape("svg", attributes, grid, drawMarks(getY), drawTimeAxis(PLOT_BOTTOM, { isInYears }));
}

/** Render a legend from entries of a shape, drawn in a square of 12 pixels, and its label. */
export function renderLegend(entries) {
  const renderEntry = ([shape, label]) =>
    createElement("li", {}, createShape("svg", { width: 12, height: 12, "aria-hidden": true }, shape), label);
  return createElement("ul", { class: "legend" }, entries.map(renderEntry));
}

export const drawSwatch = ({ fill }) => createShape("rect", { width: 12, height: 12, fill });
