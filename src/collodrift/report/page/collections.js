// Operations on arrays.

export const sumValues = (values) => values.reduce((total, value) => total + value, 0);
export const findMaximum = (values) => values.reduce((maximum, value) => Math.max(maximum, value), 0);
export const makeRange = (start, stop) => Array.from({ length: stop - start }, (_, offset) => start + offset);
export const clampValue = (value, low, high) => Math.min(Math.max(value, low), high);

export function groupRows(rows, getKey) {
  const groups = new Map();
  for (const row of rows) {
    const key = getKey(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

/** Return the first index in `[start, stop)` of a sorted array whose value is at least `value`. */
export function findLowerBound(values, value, start = 0, stop = values.length) {
  let low = start;
  let high = stop;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Cache the results of a function of at most one argument. */
export function memoize(computeValue) {
  const values = new Map();
  return (key) => {
    if (!values.has(key)) values.set(key, computeValue(key));
    return values.get(key);
  };
}
