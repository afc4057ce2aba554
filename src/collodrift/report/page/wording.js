// Verdicts and scores as sentences. Each function returns nodes.
import { renderFamilyLink, renderPairLink } from "./address.js";
import { about, families, findPeriod, formatProposal, getPair, hasYears, periods } from "./data.js";
import { joinNodes, renderWord } from "./dom.js";
import {
  formatCount,
  formatInteger,
  formatNumber,
  formatPercent,
  formatPeriod,
  formatPeriodRange,
  formatYear,
} from "./format.js";
import { getChangeInterval, getFirstPeriod, getLastPeriod } from "./steps.js";
import { renderFunction, renderTerm } from "./terms.js";

export const TYPE_LABELS = {
  combination_lost: "lost",
  base_lost: "lost with its base",
  collocate_lost: "lost with its collocate",
  both_lost: "lost with both words",
  emerged: "emerged",
  increase: "increase",
  decrease: "decrease",
  rise_fall: "rise and fall",
  respelled: "respelled",
  stable: "stable",
  undetermined: "undetermined",
};
export const CATEGORY_LABELS = {
  collocation: "collocation",
  free_combination: "free combination",
  topic: "topic",
  artifact: "artifact",
};
const LOST_WORDS = {
  combination_lost: "",
  base_lost: "its base",
  collocate_lost: "its collocate",
  both_lost: "both its words",
};
const CATEGORY_SENTENCES = {
  collocation: "its words form a conventional expression, whose use changed",
  free_combination: "its words seem to combine freely, so the change may not be one of convention",
  topic: "the change probably reflects what the texts are about",
  artifact: "the change probably comes from the annotation or the spelling, not from the language",
};
const CAUSE_SENTENCES = {
  choice: "its share of its base changed, so writers chose differently among the base's collocates",
  topic: "its share of its base held, so it is the base that became more or less frequent",
  unclear: "the data cannot tell a change in the choice of collocate from a change of topic",
};
const FLAG_SENTENCES = {
  subject: "The noun may be a subject that the parser took for an object.",
  name: "The noun may be a name.",
  wrong_tag: "One of the words may have the wrong part of speech.",
  spelling: "One of the words is probably an old spelling of another.",
  unknown_word: "One of the words is not in the dictionary.",
  single_witness: "The verdict rests on a period that has only one witness.",
  lemmatization: "One of the words is lemmatized differently in different periods.",
  genre: "The genres of the texts can explain this change.",
  other_parse: "The two words also occur together under another parse, which is not counted here.",
};
const SHARE_FLAGS = ["share_rises", "share_falls"]; // describeShares says what they mean
const DIRECTION_VERBS = { "-1": "fell", 0: "stayed", 1: "rose" };
const WEIGHTING_CLAUSE = "for a typical witness"; // as opposed to the pooled texts

export const isLost = (change) => change.type in LOST_WORDS;
export const isSupported = (change) => change != null && change.evidence !== "insufficient";
export const describeFlags = (change) =>
  (change?.flags?.split(",") ?? [])
    .filter((flag) => !SHARE_FLAGS.includes(flag))
    .map((flag) => FLAG_SENTENCES[flag] ?? `It is flagged as ${flag}.`);

/** Return the direction of the share of the base if it is opposite to that of the rate, and otherwise 0. */
export const getOpposedShareDirection = (change) =>
  change?.change_period && change.effect * change.share_effect < 0 ? Math.sign(change.share_effect) : 0;

const listDirections = (values) => values.slice(1).map((value, index) => Math.sign(value - values[index]));

/** Return whether a pooled measure, "rate" or "share", moves in the directions that the type of change names. */
function isConfirmedBy(measure, change, segments) {
  const type = isLost(change) ? "decrease" : change.type;
  const expectedDirections = { increase: [1], emerged: [1], decrease: [-1], rise_fall: [1, -1] }[type];
  const directions = listDirections(segments.map((segment) => segment[measure]));
  return !expectedDirections || directions.every((direction, index) => direction === expectedDirections[index]);
}

/** Return the clauses that reconcile a type of change with the charts, and that name an opposite move of the share. */
function listQualifiers(change, segments) {
  const isConfirmed = isConfirmedBy("rate", change, segments);
  // A peak is located in the share where that moved more clearly, and the rate then need not have one.
  if (change.type === "rise_fall" && !isConfirmed) {
    if (isConfirmedBy("share", change, segments)) return [" as a share of its base"];
    if (change.effect < 0) return [` as a share of its base ${WEIGHTING_CLAUSE}`];
  }
  const direction = getOpposedShareDirection(change);
  return [
    !isConfirmed && ` ${WEIGHTING_CLAUSE}`,
    direction !== 0 && `, while its share of its base ${DIRECTION_VERBS[direction]}`,
  ];
}

function describeType(pair) {
  const { type, change_period, fall_period } = pair.change;
  const time = change_period ? ` in ${formatPeriod(change_period)}` : "";
  const changeIndex = findPeriod(change_period)?.index;
  if (isLost(pair.change)) {
    const lastPeriod = getLastPeriod(pair);
    const decline = changeIndex <= lastPeriod.index ? `became rarer${time}, and ` : "";
    const loss = changeIndex === lastPeriod.index ? "then died out" : `died out after ${formatPeriod(lastPeriod.name)}`;
    const lostWords = LOST_WORDS[type] && `, as did ${LOST_WORDS[type]}`;
    return `${decline}${loss}${lostWords}`;
  }
  if (type === "emerged") {
    const firstPeriod = getFirstPeriod(pair);
    const rise = changeIndex > firstPeriod.index ? `, and became more common${time}` : "";
    return `first appeared in ${formatPeriod(firstPeriod.name)}${rise}`;
  }
  if (type === "rise_fall") return `became more common${time} and rarer again in ${formatPeriod(fall_period)}`;
  return {
    increase: `became more common${time}`,
    decrease: `became rarer${time}`,
    respelled: `changed only in spelling or lemma${time}`,
    stable: "stayed about as common as it was",
    undetermined: "shows no change that the data can confirm",
  }[type];
}

/** Return the sentences that state a pair's type of change, with `subject` as its subject. */
export function describeVerdict(pair, segments, subject) {
  return [
    subject,
    ` ${describeType(pair)}`,
    about.preset === "paper" ? ", by the paper's rule" : listQualifiers(pair.change, segments),
    ".",
    pair.change.evidence === "weak" && " The evidence is weak.",
  ];
}

/** Describe a sequence of values, as in "rose from 1 to 5, then fell to 2". */
function describeSteps(values, formatValue) {
  const describeStep = (direction, index) => {
    const origin = index === 0 ? ` from ${formatValue(values[0])}` : "";
    return `${DIRECTION_VERBS[direction]}${direction ? `${origin} to` : " at"} ${formatValue(values[index + 1])}`;
  };
  const formattedValues = values.map((value) => Number.parseFloat(formatValue(value).replaceAll(",", "")));
  return listDirections(formattedValues).map(describeStep).join(", then ");
}

export function describeRates(pair, segments) {
  if (!segments.length) return null;
  const subject = isConfirmedBy("rate", pair.change, segments) ? "Its rate" : "Its pooled rate, however,";
  const rates = segments.map(({ rate }) => rate);
  return `${subject} ${describeSteps(rates, formatNumber)} in a million words.`;
}

export function describeShares(pair, segments) {
  const shares = segments.map(({ share }) => share);
  if (!shares.length || shares.some(Number.isNaN)) return null;
  const direction = getOpposedShareDirection(pair.change);
  const isUnconfirmed = direction !== 0 && direction !== listDirections(shares)[0];
  return [
    isUnconfirmed ? "Its pooled share of " : "Its share of ",
    renderWord(pair.base),
    ` ${describeSteps(shares, formatPercent)}`,
    isUnconfirmed && `, but the share ${DIRECTION_VERBS[direction]} ${WEIGHTING_CLAUSE}`,
    ".",
  ];
}

/** Name the first and the last attestation, where they are not at the ends of the corpus nor in the verdict. */
export function describeAttestation(pair) {
  const firstPeriod = getFirstPeriod(pair);
  const lastPeriod = getLastPeriod(pair);
  if (firstPeriod === lastPeriod) return `It is attested only in ${formatPeriod(firstPeriod.name)}.`;
  const clauses = [
    firstPeriod !== periods[0] &&
      pair.change?.type !== "emerged" &&
      `first attested in ${formatPeriod(firstPeriod.name)}`,
    lastPeriod !== periods.at(-1) &&
      !(pair.change && isLost(pair.change)) &&
      `last attested in ${formatPeriod(lastPeriod.name)}`,
  ].filter(Boolean);
  return clauses.length ? `It is ${clauses.join(", and ")}.` : null;
}

export function renderProposalName(proposal) {
  if (proposal.new_pair != null) return renderPairLink(getPair(proposal.new_pair));
  return renderWord(formatProposal(proposal));
}

export function describeSuccession(pair) {
  if (pair.successor) return ["Its likely replacement is ", renderProposalName(pair.successor), "."];
  const predecessors = pair.successions.map((proposal) => renderPairLink(getPair(proposal.pair)));
  return predecessors.length > 0 && ["It is the likely replacement of ", joinNodes(predecessors, ", "), "."];
}

function describeEvidence({ evidence, q }) {
  const explanation =
    evidence === "insufficient"
      ? "shuffled dates give such differences too"
      : `of the pairs with this much support, ${q < 0.01 ? "under 1%" : `at most ${formatPercent(q)}`} are expected by chance`;
  return [`${evidence} (`, renderTerm("q"), ` = ${formatNumber(q)}): ${explanation}.`];
}

function describeEffect({ effect, effect_low, effect_high }) {
  const [ratio, low, high] = [effect, effect_low, effect_high].map((value) => formatNumber(2 ** value));
  return [
    `the later rate is ${ratio} times the earlier one (90% interval: ${low} to ${high}) for a typical `,
    renderTerm("witness"),
    ". This estimate is relative to all pairs of the relation, and gives prolific witnesses less weight than the chart.",
  ];
}

function describeTime(change) {
  const { start, stop, isInYears } = getChangeInterval(change);
  const range = isInYears
    ? `between ${formatYear(start)} and ${formatYear(stop)}`
    : formatPeriodRange(change.change_earliest, change.change_latest);
  return `${range} (90% interval).`;
}

/** Return the labelled facts that support a verdict, as entries of a label and its nodes. */
export function listVerdictFacts({ change }) {
  const { category, cause, absence_bound } = change;
  const hasEvidence = isSupported(change);
  return [
    [renderTerm("evidence", "Evidence"), describeEvidence(change)],
    hasEvidence &&
      category && [
        renderTerm("category", "Category"),
        `${CATEGORY_LABELS[category]}: ${CATEGORY_SENTENCES[category]}.`,
      ],
    hasEvidence && [renderTerm("cause", "Cause"), `${cause}: ${CAUSE_SENTENCES[cause]}.`],
    getChangeInterval(change) && ["Time", describeTime(change)],
    hasEvidence && about.preset !== "paper" && change.effect != null && ["Size", describeEffect(change)],
    absence_bound != null && [
      "Absence",
      `where it is unattested, its true rate is probably at most ${formatPercent(absence_bound)} of its rate elsewhere.`,
    ],
  ].filter(Boolean);
}

/** Write the interval of a midpoint in parentheses. A bound outside the time of the corpus is left open. */
export function formatMidpointInterval({ midpoint_low, midpoint_high }, label = "") {
  if (midpoint_low == null || midpoint_high == null) return "";
  const low = (!hasYears || midpoint_low >= periods[0].start) && formatYear(midpoint_low);
  const high = (!hasYears || midpoint_high <= periods.at(-1).stop) && formatYear(midpoint_high);
  if (low && high) return ` (${label}${low}–${high})`;
  if (low || high) return ` (${label}${low ? `${low} or later` : `${high} or earlier`})`;
  return ` (${label}any time)`;
}

const formatMidpoint = (fit) => formatYear(fit.midpoint) + formatMidpointInterval(fit, "95% interval: ");

export function describeCurve(fit) {
  return (
    fit.midpoint != null && [
      "The ",
      renderTerm("midpoint"),
      ` of the switch is ${formatMidpoint(fit)}`,
      fit.slope != null && [", and its ", renderTerm("slope"), ` is ${formatNumber(fit.slope)} logits per century`],
      ".",
    ]
  );
}

export function describeMembership(member) {
  const family = families[member.family];
  const oldPair = getPair(member.pair);
  return [
    renderWord(oldPair.base),
    ` is one of the ${formatCount(family.size, "base")} of the `,
    renderTerm("family"),
    " ",
    renderFamilyLink(family),
    ": ",
    renderPairLink(oldPair),
    " gave way to ",
    renderPairLink(getPair(member.new_pair)),
    member.midpoint == null ? ` in ${formatPeriod(member.switch_period)}.` : ` around ${formatMidpoint(member)}.`,
  ];
}

function describeFunctions({ function: oldFunction, new_function: newFunction }) {
  if (!oldFunction || !newFunction) return null;
  if (oldFunction === newFunction) return ["It keeps the likely function, ", renderFunction(oldFunction), "."];
  return ["Its likely function is ", renderFunction(newFunction), ", not ", renderFunction(oldFunction), "."];
}

function describeSimilarities(proposal) {
  const similarities = [
    ["the collocates", proposal.collocate_similarity],
    [proposal.kind === "verb" ? "the noun and the verb" : "the bases", proposal.base_similarity],
    ["the words around the two expressions", proposal.context],
  ].filter(([, cosine]) => cosine != null && cosine < 1);
  const clauses = similarities.map(([subject, cosine]) => `${cosine.toFixed(2)} for ${subject}`);
  return clauses.length > 0 && ["The ", renderTerm("cosine"), ` is ${clauses.join(", and ")}.`];
}

export function describeProposal(proposal) {
  const { note, kind, share_taken, syntax, fit } = proposal;
  if (note === "spelling") return "It is the later spelling, or the right lemma, of the same words.";
  const likeness = syntax > 0.6 ? "much like" : syntax > 0.4 ? "somewhat like" : "unlike";
  const sentences = [
    kind === "verb" && "It is a single verb.",
    note === "reference_only"
      ? "Only the reference corpus attests it."
      : `It has ${formatCount(proposal.before, "occurrence")} before the change, and ${formatInteger(proposal.after)} after it.`,
    share_taken > 0 && `It gained ${share_taken >= 1 ? "all" : formatPercent(share_taken)} of what the old pair lost.`,
    describeCurve(proposal),
    describeFunctions(proposal),
    syntax != null && `Its syntax is ${likeness} that of the old pair.`,
    describeSimilarities(proposal),
    fit != null &&
      `In the old pair's sentences, a language model finds it ${fit > 0 ? "closer" : "no closer"} than the base's other collocates.`,
  ];
  return joinNodes(sentences, " ");
}

/** Label a change in a table cell, with both directions where the rate and the share disagree. */
export function formatChangeLabel(change) {
  const direction = getOpposedShareDirection(change);
  return TYPE_LABELS[change.type] + (direction ? `, share ${DIRECTION_VERBS[direction]}` : "");
}
