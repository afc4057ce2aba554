import conllu
import pytest

from collodrift.parsing.formatting import Analysis, Expansion, Parse, Tokens


@pytest.mark.parametrize(
    ("is_one_sentence", "expected_heads"), [(False, [[0, None, 1, 4, 1], [0]]), (True, [[0, None, 1, 4, 1, 1]])]
)
def test_a_sentence_boundary_inside_a_token_is_removed(is_one_sentence, expected_heads):
    moderns = ["ya", "que la", "casa", "Fin"]
    tokens = Tokens(["ya", "quela", "casa", "Fin"], moderns, [True] * 4)
    expansions = [Expansion(tuple(modern.split())) for modern in moderns]
    labels = ["ROOT", "fixed", "det", "ROOT", "ROOT"]
    parse = Parse(
        tokens, expansions, [0, 1, 3, 4, 5], [Analysis("x", "X", "_")] * 5, [0, 0, 3, 3, 4], labels, [0, 2, 4]
    )
    sentences = conllu.parse("".join(parse.join_fragments(is_one_sentence=is_one_sentence).format_paragraph()))
    assert [[token["head"] for token in sentence] for sentence in sentences] == expected_heads
