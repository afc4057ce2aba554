// The address names the view. Every link also carries the search and its filters, so that no view loses them.
import { createElement, renderWord } from "./dom.js";

const VIEW_FIELDS = ["view", "relation", "base", "collocate", "new_collocate", "word"];

export const readAddress = () => new URLSearchParams(location.hash.slice(1));

/** Return the address of a view, with the current search. An empty value removes a field. */
export function formatAddress(fields) {
  const address = readAddress();
  for (const name of VIEW_FIELDS) address.delete(name);
  for (const [name, value] of Object.entries(fields)) {
    if (value) address.set(name, value);
    else address.delete(name);
  }
  return `#${address}`;
}

export const renderLink = (fields, ...children) => createElement("a", { href: formatAddress(fields) }, children);

export const renderPairLink = ({ relation, base, collocate, name }, text = name) =>
  renderLink({ view: "pair", relation: relation.name, base, collocate }, renderWord(text));

export const renderWordLink = (word) => renderLink({ view: "word", word }, renderWord(word));

export const renderFamilyName = (family) => [renderWord(family.collocate), " → ", renderWord(family.new_collocate)];

export function renderFamilyLink(family) {
  const { relation, collocate, new_collocate } = family;
  return renderLink({ view: "family", relation, collocate, new_collocate }, renderFamilyName(family));
}
