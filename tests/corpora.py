"""Builders of small corpora, and an independent pair counter based on pyconll."""

import random
import unicodedata
from collections import Counter

import pyconll


def make_sentence(*words):
    """Return CoNLL-U for words written as "lemma TAG head label", optionally followed by the form and the features."""
    lines = []
    for number, word in enumerate(words, 1):
        lemma, tag, head, label, form, features = (*word.split(" "), "", "")[:6]
        lines.append(f"{number}\t{form or lemma}\t{lemma}\t{tag}\t_\t{features or '_'}\t{head}\t{label}\t_\t_\n")
    return "".join(lines) + "\n"


def make_clauses(*phrases):
    """Return a sentence for each "verb noun" or "verb". A trailing number repeats it."""
    text = ""
    for phrase in phrases:
        words = phrase.split()
        repeat_count = int(words.pop()) if words[-1].isdigit() else 1
        text += repeat_count * make_sentence(f"{words[0]} VERB 0 root", *(f"{noun} NOUN 1 obj" for noun in words[1:]))
    return text


def write_files(directory, content_by_name):
    """Write the files, and return `directory`."""
    for name, content in content_by_name.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def get_frequencies(counts):
    """Return the frequency of each (base, collocate) pair over all periods."""
    frequencies = Counter()
    for base, collocate, frequency in counts.pairs().select("base", "collocate", "frequency").iter_rows():
        frequencies[base, collocate] += frequency
    return frequencies


def make_random_corpus(seed, sentence_count=300):
    """Return sentences with random heads, long and accented lemmas, ranges, empty nodes and documents."""
    rng = random.Random(seed)
    lemmas = ["a", "de", "Miedo", "miedo", "vergüenza", "#", "dar él", "名詞", "x" * 11, "x" * 12, "x" * 13]
    lemmas += ["x" * 40 + "y", "x" * 40 + "z"]
    lemmas += ["".join(rng.choices("abcñé", k=rng.randint(1, 18))) for _ in range(60)]
    lines = []
    for sentence_index in range(sentence_count):
        if sentence_index % 40 == 0:
            lines += [f"# newdoc id = d{sentence_index}", f"# year = {1500 + sentence_index}"]
        lines.append(f"# sent_id = s{sentence_index}")
        length = rng.choice([1, 2, 5, 9, 30, 120])
        for number in range(1, length + 1):
            if number < length and number % 7 == 3:
                lines.append(f"{number}-{number + 1}\tdel\t_\t_\t_\t_\t_\t_\t_\t_")
            head = rng.choice([candidate for candidate in range(length + 1) if candidate != number])
            lemma = rng.choice(lemmas)
            tag = rng.choice(["NOUN", "NOUN", "VERB", "AUX", "ADJ", "ADP", "PUNCT"])
            label = rng.choice(["obj", "obj:lvc", "conj", "amod", "case", "obl", "a-very-long-label:subtype"])
            features = rng.choice(
                ["_", "Number=Plur", "Gender=Masc|Mood=Ind|Number=Sing|Person=3|Tense=Pres|VerbForm=Fin"]
            )
            lines.append(f"{number}\t{lemma}s\t{lemma}\t{tag}\t_\t{features}\t{head}\t{label}\t_\t_")
            if number % 11 == 5:
                lines.append(f"{number}.1\tis\tbe\tVERB\t_\t_\t_\t_\t1:obj\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


def count_with_pyconll(text):
    """Count the verb-object pairs of CoNLL-U text word by word."""
    frequencies = Counter()
    for sentence in pyconll.iter_from_string(text):
        words = {word.id: word for word in sentence if word.id.isdigit()}
        labels = {number: (word.deprel or "").split(":")[0] for number, word in words.items()}
        for noun in words.values():
            dependent = words.get(noun.head) if labels[noun.id] == "conj" else noun
            verb = words.get(dependent.head) if dependent and labels[dependent.id] == "obj" else None
            if verb and noun.upos == "NOUN" and verb.upos in ("VERB", "AUX"):
                particles = [word for word in words.values() if (word.head, word.deprel) == (verb.id, "compound:prt")]
                particles.sort(key=lambda word: abs(int(word.id) - int(verb.id)))
                collocate = " ".join(word.lemma for word in (verb, *particles[:1]))
                frequencies[tuple(unicodedata.normalize("NFC", text.lower()) for text in (noun.lemma, collocate))] += 1
    return frequencies
