// Match, filter and sort all pairs. The loops run over typed arrays, because a report can hold 700,000 pairs.
import { findMaximum, makeRange, memoize } from "./collections.js";
import {
  changeByPair,
  changes,
  findPeriod,
  formatProposal,
  frequencies,
  getRoleOrder,
  getSuccessor,
  pairWords,
  periods,
  relations,
  words,
} from "./data.js";
import { formatPeriodCell } from "./format.js";
import { CATEGORY_LABELS, isSupported, TYPE_LABELS } from "./wording.js";

// The quality of a match, best first. EQUIVALENT differs only in letters that the query wrote in plain ASCII.
const [EXACT, EQUIVALENT, PREFIX, PARTIAL, NO_MATCH] = makeRange(0, 5);
// The letters that Unicode does not decompose.
const PLAIN_LETTERS = {
  ð: "d",
  đ: "d",
  þ: "th",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ß: "ss",
  ł: "l",
  ħ: "h",
  ı: "i",
  ŋ: "n",
  ƿ: "w",
  ȝ: "y",
  ς: "σ",
};
const SPECIAL_LETTER_PATTERN = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
export const NO_VERDICT = "none";

const labelValues = (values) => values.map((value) => [value, value]);
export const FILTERS = {
  in: { title: "Relation", labels: labelValues(relations.map(({ name }) => name)) },
  category: { title: "Category", labels: Object.entries(CATEGORY_LABELS), getValue: (change) => change.category },
  type: { title: "Change", labels: Object.entries(TYPE_LABELS), getValue: (change) => change.type },
  evidence: {
    title: "Evidence",
    labels: [...labelValues(["strong", "weak", "insufficient"]), [NO_VERDICT, "no verdict"]],
    getValue: (change) => change.evidence,
  },
  cause: { title: "Cause", labels: labelValues(["choice", "topic", "unclear"]), getValue: (change) => change.cause },
  from: {
    title: "Time of change",
    labels: periods.map(({ name }) => [name, formatPeriodCell(name)]),
    getValue: (change) => change.change_period,
  },
  replaced: {
    title: "Replacement",
    labels: [
      ["yes", "proposed"],
      ["no", "none"],
    ],
    getValue: (change) => (getSuccessor(change.pair) ? "yes" : "no"),
  },
};

export function formatSuccessor(pairId) {
  const successor = getSuccessor(pairId);
  return successor && formatProposal(successor);
}

// The sort keys that only pairs with a verdict have. The other pairs follow them, most frequent first.
const CHANGE_KEYS = {
  type: (change) => TYPE_LABELS[change.type],
  from: (change) => findPeriod(change.change_period)?.index,
  q: (change) => change.q,
  category: (change) => change.category,
  cause: (change) => change.cause,
  function: (change) => change.function,
  replacement: (change) => formatSuccessor(change.pair),
};

function foldText(text) {
  const plainText = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return plainText.replace(SPECIAL_LETTER_PATTERN, (letter) => PLAIN_LETTERS[letter]);
}

const foldAll = (values) => (values.length ? foldText(values.join("\0")).split("\0") : []);
const compareValues = (first, second) => (first > second) - (first < second);

const getFoldedWords = memoize(() => foldAll(words.map((word) => word.replaceAll("\0", ""))));
const getFoldedAliases = memoize(() =>
  foldAll(
    changes.map((change) =>
      [change.wording, change.function, formatSuccessor(change.pair)].join(" ").replaceAll("\0", ""),
    ),
  ),
);

/** Sort pair ids stably by integer keys in `[0, keyCount)`. */
function sortByKey(pairIds, keyCount, getKey) {
  const starts = new Uint32Array(keyCount + 1);
  for (let index = 0; index < pairIds.length; index++) starts[getKey(pairIds[index]) + 1]++;
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  const sortedIds = new Uint32Array(pairIds.length);
  for (let index = 0; index < pairIds.length; index++) sortedIds[starts[getKey(pairIds[index])]++] = pairIds[index];
  return sortedIds;
}

function sortByFrequency() {
  const maxFrequency = findMaximum(frequencies);
  return sortByKey(
    frequencies.map((_, id) => id),
    maxFrequency + 1,
    (id) => maxFrequency - frequencies[id],
  );
}

function sortByName() {
  const foldedWords = getFoldedWords();
  const wordRanks = new Uint32Array(words.length);
  const sortedWordIds = makeRange(0, words.length).sort((first, second) =>
    compareValues(foldedWords[first], foldedWords[second]),
  );
  for (const [rank, wordId] of sortedWordIds.entries()) wordRanks[wordId] = rank;
  const getWordRank = (id, position) => wordRanks[pairWords[getRoleOrder(id)[position]][id]];
  const bySecondWord = sortByKey(getOrder("frequency"), words.length, (id) => getWordRank(id, 1));
  return sortByKey(bySecondWord, words.length, (id) => getWordRank(id, 0));
}

/** Return all pair ids: those of `sortedChanges` first, and then the others by frequency. */
function prependChanges(sortedChanges) {
  const ranks = new Uint32Array(frequencies.length).fill(sortedChanges.length);
  for (const [rank, change] of sortedChanges.entries()) ranks[change.pair] = rank;
  return sortByKey(getOrder("frequency"), sortedChanges.length + 1, (id) => ranks[id]);
}

/** Return all pair ids in the order of a sort key. A leading "-" reverses it. */
const getOrder = memoize((sort) => {
  const key = sort.replace(/^-/, "");
  const sign = key === sort ? 1 : -1;
  if (key === "frequency" || key === "pair") {
    if (sign < 0) return getOrder(key).toReversed();
    return key === "pair" ? sortByName() : sortByFrequency();
  }
  if (!Object.hasOwn(CHANGE_KEYS, key)) return prependChanges(changes.filter(isSupported));
  const entries = changes
    .map((change) => ({ change, value: CHANGE_KEYS[key](change) }))
    .filter(({ value }) => value != null);
  entries.sort((first, second) => sign * compareValues(first.value, second.value));
  return prependChanges(entries.map(({ change }) => change));
});

/** Compute what the first search would otherwise have to wait for. */
export function prepareSearch() {
  getFoldedWords();
  getFoldedAliases();
  getOrder("");
}

/** Return the quality of the match of one term with each word. A term may be one word of a collocate: "poner en". */
function matchWords(term) {
  const foldedTerm = foldText(term);
  const foldedWords = getFoldedWords();
  const qualities = new Uint8Array(words.length).fill(NO_MATCH);
  for (let id = 0; id < words.length; id++) {
    const foldedWord = foldedWords[id];
    if (!foldedWord.includes(foldedTerm)) continue;
    if (!` ${foldedWord} `.includes(` ${foldedTerm} `))
      qualities[id] = foldedWord.startsWith(foldedTerm) ? PREFIX : PARTIAL;
    else if (words[id].toLowerCase().split(" ").includes(term)) qualities[id] = EXACT;
    else qualities[id] = term === foldedTerm ? EQUIVALENT : PREFIX;
  }
  return qualities;
}

/** Lower the quality of each pair to that of its match with `term`. Wordings and replacements match partially. */
function applyTerm(qualities, term, wordQualities) {
  const foldedTerm = foldText(term);
  const aliases = getFoldedAliases();
  const hasAlias = new Uint8Array(qualities.length);
  for (let row = 0; row < aliases.length; row++) {
    if (aliases[row].includes(foldedTerm)) hasAlias[changes[row].pair] = 1;
  }
  const { base, collocate } = pairWords;
  for (let id = 0; id < qualities.length; id++) {
    const quality = Math.min(wordQualities[base[id]], wordQualities[collocate[id]], hasAlias[id] ? PARTIAL : NO_MATCH);
    if (quality > qualities[id]) qualities[id] = quality;
  }
}

function applyFilters(qualities, address) {
  for (const relation of relations) {
    if (address.get("in") && address.get("in") !== relation.name)
      qualities.fill(NO_MATCH, relation.start, relation.stop);
  }
  const activeFilters = Object.entries(FILTERS).filter(([name, filter]) => filter.getValue && address.get(name));
  if (!activeFilters.length) return;
  const conditions = activeFilters.map(([name, { getValue }]) => ({ getValue, value: address.get(name) }));
  const previousQualities = qualities.slice();
  if (conditions.length > 1 || address.get("evidence") !== NO_VERDICT) qualities.fill(NO_MATCH);
  for (const [id, change] of changeByPair) {
    qualities[id] = conditions.every(({ getValue, value }) => getValue(change) === value)
      ? previousQualities[id]
      : NO_MATCH;
  }
}

/**
 * Return the pairs that an address selects, best matches first. If some match in whole words, the partial matches are
 * only counted, unless the address has `partial`. `wordIds` are the words that equal a term or the whole query.
 */
export function searchPairs(address) {
  const query = (address.get("q") ?? "").normalize("NFC").toLowerCase();
  const terms = query.split(/\s+/).filter(Boolean);
  const qualities = new Uint8Array(frequencies.length);
  const wordIds = new Set();
  for (const term of terms) {
    const wordQualities = matchWords(term);
    applyTerm(qualities, term, wordQualities);
    for (const quality of [EXACT, EQUIVALENT]) {
      for (let id = wordQualities.indexOf(quality); id >= 0; id = wordQualities.indexOf(quality, id + 1)) {
        if (words[id].split(" ").length === 1 || getFoldedWords()[id] === foldText(terms.join(" "))) wordIds.add(id);
      }
    }
  }
  const queryCount = countAtMost(qualities, PARTIAL);
  applyFilters(qualities, address);
  const wholeCount = countAtMost(qualities, EQUIVALENT);
  const matchCount = countAtMost(qualities, PARTIAL);
  const maxQuality = wholeCount > 0 && !address.get("partial") ? EQUIVALENT : PARTIAL;
  const pairIds = selectAtMost(getOrder(address.get("sort") ?? ""), qualities, maxQuality);
  return {
    pairIds: terms.length ? sortByKey(pairIds, NO_MATCH, (id) => qualities[id]) : pairIds,
    partialCount: wholeCount > 0 ? matchCount - wholeCount : 0,
    filteredCount: queryCount - matchCount,
    wordIds: [...wordIds],
  };
}

function countAtMost(qualities, maxQuality) {
  let count = 0;
  for (let id = 0; id < qualities.length; id++) count += qualities[id] <= maxQuality ? 1 : 0;
  return count;
}

function selectAtMost(pairIds, qualities, maxQuality) {
  const selectedIds = new Uint32Array(pairIds.length);
  let count = 0;
  for (let index = 0; index < pairIds.length; index++) {
    if (qualities[pairIds[index]] <= maxQuality) selectedIds[count++] = pairIds[index];
  }
  return selectedIds.subarray(0, count);
}
