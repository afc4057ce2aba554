// A word's color depends on the corpus and not on the view, so that it is the same wherever the word appears.
import { findMaximum, memoize, sumValues } from "./collections.js";
import { frequencies, getPairCounts, pairWords, periods, words } from "./data.js";

// Okabe and Ito's palette, extended with Paul Tol's indigo, wine and olive. Each entry is a fill and its text color.
const PALETTE = [
  ["#e69f00", "#000"],
  ["#009e73", "#fff"],
  ["#0072b2", "#fff"],
  ["#d55e00", "#fff"],
  ["#56b4e9", "#000"],
  ["#332288", "#fff"],
  ["#cc79a7", "#000"],
  ["#999933", "#000"],
  ["#882255", "#fff"],
].map(([fill, text]) => ({ fill, text }));
export const RESERVE_COLORS = ["#22272c", "#7a5230"].map((fill) => ({ fill, text: "#fff" }));
export const REMAINDER_COLOR = { fill: "#d9dde1", text: "#000" };

const SHARE_SMOOTHING = 5; // added to a period's total, so that a period with few tokens counts for little

/** Return the most frequent words in a role of a relation, which have the first claim to the palette's colors. */
const listFrequentWords = memoize((relation) =>
  memoize((role) => {
    const totals = new Float64Array(words.length);
    for (let id = relation.start; id < relation.stop; id++) totals[pairWords[role][id]] += frequencies[id];
    return PALETTE.map(() => {
      const wordId = totals.indexOf(findMaximum(totals));
      totals[wordId] = -1;
      return wordId;
    });
  }),
);

/** Map some pairs, at most as many as the palette has colors, to distinct colors of their words in `role`. */
export function assignColors(relation, role, pairIds) {
  const frequentWords = listFrequentWords(relation)(role);
  const reservedColors = pairIds.map((id) => PALETTE[frequentWords.indexOf(pairWords[role][id])]);
  const freeColors = PALETTE.filter((color) => !reservedColors.includes(color));
  return new Map(pairIds.map((id, index) => [id, reservedColors[index] ?? freeColors.shift()]));
}

/** Map the pairs with the largest shares of a word, in any period and overall, and the `extraIds` to colors. */
export function colorProfile(profile, extraIds = []) {
  const scorePair = (id) => {
    const shares = getPairCounts(id).map((count, index) => count / (profile.totals[index] + SHARE_SMOOTHING));
    return { id, score: Math.max(...shares) + sumValues(shares) / periods.length };
  };
  const scores = profile.pairIds.map(scorePair).sort((first, second) => second.score - first.score);
  const mainIds = scores.slice(0, PALETTE.length).map(({ id }) => id);
  const colors = assignColors(profile.relation, profile.partnerRole, mainIds);
  const uncoloredIds = extraIds.filter((id) => !colors.has(id)).sort((first, second) => first - second);
  for (const [index, id] of uncoloredIds.entries()) colors.set(id, RESERVE_COLORS[index]);
  return colors;
}
