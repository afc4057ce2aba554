// The data of the run. A word is an index into `words`; pairs are numbered by relation, base and collocate.
import { findLowerBound, groupRows, makeRange, memoize, sumValues } from "./collections.js";
import { addRow, decodeDeltas, decodeMatrix, decodeRows } from "./decoding.js";

const payload = JSON.parse(document.getElementById("content").textContent);
const getRowsByPair = memoize((tableName) => groupRows(decodeRows(payload[tableName]), (row) => row.pair));

export const about = payload.about;
export const hasYears = about.axis.kind !== "names";
export const hasSentences = "examples" in payload;
export const periods = about.periods.map((totals, index) => ({
  ...totals,
  name: totals.period,
  index,
  start: about.axis.starts[index],
  stop: about.axis.stops[index],
}));
export const findPeriod = (name) => periods.find((period) => period.name === name);

export const words = payload.index.words.values;
export const pairWords = { base: decodeDeltas(payload.index.base), collocate: decodeDeltas(payload.index.collocate) };
const pairCells = decodeMatrix(payload.index.cells);
export const frequencies = pairCells.sums;
export const relations = about.relations.map((relation, index) => ({
  ...relation,
  start: sumValues(payload.index.relation_sizes.slice(0, index)),
  stop: sumValues(payload.index.relation_sizes.slice(0, index + 1)),
  omitted: Object.entries(payload.index.omitted[index] ?? {}).map(([role, totals]) => ({
    role,
    wordIds: decodeDeltas(totals.words),
    cells: decodeMatrix(totals.cells),
  })),
}));
export const findRelation = (name) => relations.find((relation) => relation.name === name);
const getRelation = (pairId) => relations.find((relation) => pairId < relation.stop);

export const changes = decodeRows(payload.changes);
export const changeByPair = new Map(changes.map((change) => [change.pair, change]));
export const texts = new Map(decodeRows(payload.texts).map((text) => [text.text, text]));
const verbExamples = decodeRows(payload.verb_examples);
const proposalsByPair = getRowsByPair("proposals");

export const isSuccessor = (proposal) => proposal.role !== "paraphrase";
export const getSuccessor = (pairId) => proposalsByPair.get(pairId)?.find(isSuccessor);
const successionsByNewPair = groupRows(
  [...proposalsByPair.keys()].map(getSuccessor).filter(Boolean),
  (row) => row.new_pair,
);

const members = decodeRows(payload.members);
const membersByFamily = groupRows(members, (member) => member.family);
const membersByOldPair = groupRows(members, (member) => member.pair);
const membersByNewPair = groupRows(members, (member) => member.new_pair);
export const families = decodeRows(payload.families).map((family, index) => ({
  ...family,
  members: membersByFamily.get(index) ?? [],
}));

const makePeriodCounts = () => new Array(periods.length).fill(0);
export const computeRates = (counts) => counts.map((count, index) => (1e6 * count) / periods[index].words);
export const getPairCounts = (pairId) => addRow(makePeriodCounts(), pairCells, pairId);

const baseFirstFlags = new Uint8Array(frequencies.length);
for (const id of decodeDeltas(payload.index.base_first)) baseFirstFlags[id] = 1;

/** Return the two roles in the usual order of a pair's words in the corpus. */
export const getRoleOrder = (pairId) => (baseFirstFlags[pairId] ? ["base", "collocate"] : ["collocate", "base"]);

/** Name a proposal. One that is not a pair of the corpus has the order of the old pair, and may lack a base. */
export function formatProposal(proposal) {
  const roles = getRoleOrder(proposal.new_pair ?? proposal.pair);
  return roles
    .map((role) => proposal[`new_${role}`])
    .filter(Boolean)
    .join(" ");
}

export function getPair(id) {
  const relation = getRelation(id);
  const base = words[pairWords.base[id]];
  const collocate = words[pairWords.collocate[id]];
  return {
    id,
    relation,
    base,
    collocate,
    name: getRoleOrder(id)
      .map((role) => words[pairWords[role][id]])
      .join(" "),
    counts: getPairCounts(id),
    frequency: frequencies[id],
    change: changeByPair.get(id),
    proposals: proposalsByPair.get(id) ?? [],
    successor: getSuccessor(id),
    successions: successionsByNewPair.get(id) ?? [], // the proposals of other pairs that name this one
    memberships: [...(membersByOldPair.get(id) ?? []), ...(membersByNewPair.get(id) ?? [])],
  };
}

/** Return a pair with the details that only its own view needs. */
export function getDetailedPair(id) {
  const getRows = (tableName) => getRowsByPair(tableName).get(id) ?? [];
  const details = { intervals: getRows("intervals")[0], sources: getRows("sources"), examples: getRows("examples") };
  return { ...getPair(id), ...details };
}

export const getVerbExamples = (relation, verb) =>
  verbExamples.filter((example) => example.relation === relation.name && example.new_collocate === verb);

/** Return the ids of a relation's pairs that have a word in a role, "base" or "collocate". */
export function listPairIds(relation, role, wordId) {
  const wordIds = pairWords[role];
  if (role === "base") {
    const findStart = (id) => findLowerBound(wordIds, id, relation.start, relation.stop);
    return makeRange(findStart(wordId), findStart(wordId + 1));
  }
  const pairIds = [];
  for (let id = relation.start; id < relation.stop; id++) {
    if (wordIds[id] === wordId) pairIds.push(id);
  }
  return pairIds;
}

/** Return the id of a pair, or undefined. */
export function findPairId(relation, base, collocate) {
  return listPairIds(relation, "base", words.indexOf(base)).find((id) => words[pairWords.collocate[id]] === collocate);
}

/** Return a word's pairs in one relation and role, and its totals by period, which include the omitted pairs. */
export function getProfile(relation, role, wordId) {
  const pairIds = listPairIds(relation, role, wordId).sort((first, second) => frequencies[second] - frequencies[first]);
  const omitted = relation.omitted.find((entry) => entry.role === role);
  const omittedCounts = makePeriodCounts();
  if (omitted && pairIds.length) addRow(omittedCounts, omitted.cells, findLowerBound(omitted.wordIds, wordId));
  const totals = [...omittedCounts];
  for (const id of pairIds) addRow(totals, pairCells, id);
  const partnerRole = role === "base" ? "collocate" : "base";
  return { relation, role, partnerRole, word: words[wordId], pairIds, totals, omittedCount: sumValues(omittedCounts) };
}

export const getBaseProfile = (pair) => getProfile(pair.relation, "base", pairWords.base[pair.id]);
export const getPartner = (profile, pairId) => words[pairWords[profile.partnerRole][pairId]];
