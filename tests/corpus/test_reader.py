from corpora import write_files

import collodrift


def make_sentence_of_size(size):
    words = [f"{number}\t{'é' * (size % 400)}\tx\tX\t_\t_\t1\tdep\t_\t_\n" for number in range(3, 3 + size % 50)]
    verb = "1\tdio\tdar\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No\n"
    noun = f"2\tfe{size}\tfe\tNOUN\t_\t_\t1\tobj\t_\tCorrectSpaceAfter=No\n"
    return f"# sent_id = s{size}\n{verb}{noun}{''.join(words)}\n"


def test_a_sentence_is_read_again_whole_at_any_offset(tmp_path):
    sizes = range(0, 2100, 7)
    text = "".join(map(make_sentence_of_size, sizes)).rstrip()
    examples = collodrift.examples(write_files(tmp_path, {"a.conllu": text.replace("\n", "\r\n")}), "fe", "dar")
    expected_rows = [
        (f"s{size}", " ".join([f"[[dio]][[fe{size}]]", *["é" * (size % 400)] * (size % 50)]).strip()) for size in sizes
    ]
    assert examples.select("sentence_id", "sentence").rows() == expected_rows
