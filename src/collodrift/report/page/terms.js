// The definitions of the terms. Each term opens its definition where it appears.
import { clampValue } from "./collections.js";
import { about } from "./data.js";
import { createElement, renderHeading, setChildren } from "./dom.js";

const DEFINITIONS = {
  base: "The word of a pair that the writer chooses for its meaning, such as “walk” in “take a walk”.",
  collocate: "The word of a pair that usage prescribes for the base, such as “take” in “take a walk”.",
  relation: "The syntactic link between the two words of a pair, such as a verb and its object.",
  witness:
    "The texts of one period that are not independent: those of one author, copies, or parts of one anonymous work. " +
    "A change must hold across witnesses, so one prolific author cannot cause it.",
  evidence:
    "Strong if q is at most 0.05, and weak if it is at most 0.2. " +
    "A pair that was too rare or too loosely associated to be a candidate has no verdict.",
  q: "The false discovery rate: the expected share of chance findings among the pairs with at least this much support.",
  category:
    "A collocation changed in how its base is expressed. A free combination means only the sum of its words. " +
    "A topic is a change in what the texts are about. An artifact comes from the parser, the lemmas or the spelling.",
  cause:
    "Choice: the pair's share of its base changed, so writers chose other collocates. " +
    "Topic: that share held, and the base itself became more or less frequent. Unclear: the data cannot tell.",
  successor: "An expression that gained the occurrences that the old pair lost. Only a successor is a replacement.",
  paraphrase: "An expression that may say the same as the old pair, but that only existed beside it.",
  family: "One collocate that gave way to another with several bases.",
  midpoint: "The year in which an S-curve, fitted to the texts, gives the old and the new expression equal shares.",
  slope: "The speed of an S-curve. At 4.4 logits per century, a share rises from 10% to 90% in a century.",
  cosine: "The similarity of the contexts in which two words occur: near 0 if they are unrelated, and 1 if identical.",
  score: "How well a proposal fits the old pair, from 0 to 1.",
  "lexical function":
    "What a collocate means for its base, after Igor Mel'čuk. Oper1, for example, is to do or have the base, " +
    "as in “take a walk”. It is estimated from the collocate, so it can be wrong for one pair.",
};

function showDefinition(button, definition) {
  const popover = document.getElementById("definition");
  setChildren(popover, definition);
  popover.showPopover();
  const { left, bottom } = button.getBoundingClientRect();
  const maxLeft = document.documentElement.clientWidth - popover.offsetWidth - 8;
  popover.style.left = `${scrollX + clampValue(left, 8, maxLeft)}px`;
  popover.style.top = `${scrollY + bottom + 6}px`;
}

/** Render `text` as a button that shows the definition of `term`. */
export function renderTerm(term, text = term, definition = DEFINITIONS[term]) {
  const click = (event) => showDefinition(event.currentTarget, definition);
  return createElement("button", { type: "button", class: "term", title: definition, click }, text);
}

export function renderHelpButton(term) {
  const button = renderTerm(term, "?");
  button.className = "help";
  button.setAttribute("aria-label", `Explain the term ${term}`);
  return button;
}

function defineFunction(name) {
  const entry = Object.hasOwn(about.functions, name) && about.functions[name];
  if (!entry) return DEFINITIONS["lexical function"];
  return `A lexical function. With “it” as the base, the collocate means: ${entry.gloss}. An example is “${entry.example}”.`;
}

export const renderFunction = (name) => renderTerm("lexical function", name, defineFunction(name));

export function renderTermsView() {
  const renderList = (entries) =>
    createElement(
      "dl",
      {},
      entries.map(([term, definition]) => [createElement("dt", {}, term), createElement("dd", {}, definition)]),
    );
  const functions = Object.values(about.functions).map((entry) => [entry.name, `${entry.gloss} (${entry.example})`]);
  return [
    renderHeading(1, "Terms"),
    renderList(Object.entries(DEFINITIONS)),
    renderHeading(2, "Lexical functions, with “it” as the base"),
    renderList(functions.sort()),
  ];
}
