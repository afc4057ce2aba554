// The steps of a change. The sentences and the charts both take their numbers from here.
import { sumValues } from "./collections.js";
import { findPeriod, hasYears, periods } from "./data.js";

/** Return the stretches of periods between a pair's change points, each with its pooled rate and share of the base. */
export function computeSegments(pair, baseTotals) {
  const changePoints = [pair.change?.change_period, pair.change?.fall_period].filter(Boolean);
  const cuts = changePoints.map((name) => findPeriod(name).index);
  if (!cuts.length || cuts[0] === 0) return [];
  return [0, ...cuts].map((start, index) => {
    const stop = cuts[index] ?? periods.length;
    const frequency = sumValues(pair.counts.slice(start, stop));
    const wordCount = sumValues(periods.slice(start, stop).map((period) => period.words));
    return {
      firstPeriod: periods[start],
      lastPeriod: periods[stop - 1],
      rate: (1e6 * frequency) / wordCount,
      share: frequency / sumValues(baseTotals.slice(start, stop)), // NaN if the base does not occur
    };
  });
}

/** Return the 90% interval of the time of a change on the time axis, or null. */
export function getChangeInterval(change) {
  if (!change?.change_period) return null;
  if (hasYears && change.change_year_low != null) {
    return { start: change.change_year_low, stop: change.change_year_high, isInYears: true };
  }
  if (!change.change_earliest) return null;
  return { start: findPeriod(change.change_earliest).start, stop: findPeriod(change.change_latest).stop };
}

export const getFirstPeriod = (pair) => periods[pair.counts.findIndex(Boolean)];
export const getLastPeriod = (pair) => periods[pair.counts.findLastIndex(Boolean)];
