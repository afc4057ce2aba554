// Numbers, periods and commands as text.
import { about, findPeriod } from "./data.js";

const INTEGER_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const DECIMAL_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const ORDINAL_RULES = new Intl.PluralRules("en", { type: "ordinal" });
const ORDINAL_SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };

export const formatInteger = (value) => INTEGER_FORMAT.format(value);
/** Keep two significant digits, and all digits before the decimal point. */
export const formatNumber = (value) => (Math.abs(value) < 10 ? DECIMAL_FORMAT : INTEGER_FORMAT).format(value);
export const formatPercent = (share) => `${formatNumber(100 * share)}%`;
export const formatYear = (year) => (year < 0 ? `${Math.round(-year)} BC` : String(Math.round(year)));
export const formatCount = (count, noun, plural = `${noun}s`) =>
  `${formatInteger(count)} ${count === 1 ? noun : plural}`;

/** Return the short label of a period, for axes and column headers: "17th" or "1600–1649". */
export function formatPeriodLabel(period) {
  if (about.axis.kind === "centuries") {
    const century = period.stop / 100;
    return century + ORDINAL_SUFFIXES[ORDINAL_RULES.select(century)];
  }
  return about.axis.kind === "years" ? period.name.replace(/(\d)-(\d)/, "$1–$2") : period.name;
}

/** Return the label of a period, given by its name, for table cells: "17th c." */
export function formatPeriodCell(name) {
  return formatPeriodLabel(findPeriod(name)) + (about.axis.kind === "centuries" ? " c." : "");
}

/** Refer to a period, given by its name, in a sentence: "the 17th century". */
export function formatPeriod(name) {
  const label = formatPeriodLabel(findPeriod(name));
  return { centuries: `the ${label} century`, years: label, names: `period ${label}` }[about.axis.kind];
}

export function formatPeriodRange(firstName, lastName) {
  if (firstName === lastName) return `in ${formatPeriod(firstName)}`;
  if (about.axis.kind === "years") {
    return `between ${formatYear(findPeriod(firstName).start)} and ${formatYear(findPeriod(lastName).stop - 1)}`;
  }
  return `between ${formatPeriod(firstName).replace(/ century$/, "")} and ${formatPeriod(lastName)}`;
}

/** Write a command line with each argument quoted for a POSIX shell where necessary. */
export function formatCommand(...parts) {
  const quotePart = (part) => (/^[\p{L}\p{M}\p{N}:./_-]+$/u.test(part) ? part : `'${part.replaceAll("'", "'\\''")}'`);
  return ["collodrift", ...parts].map(quotePart).join(" ");
}
