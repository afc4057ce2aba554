"""Write the CoNLL-U of one input file."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from collodrift.exceptions import CorpusError, OutputError
from collodrift.io.atomic import write_atomically
from collodrift.io.streams import convert_read_errors
from collodrift.parsing.annotation import ParsedSegment
from collodrift.parsing.discovery import InputFile

SIGNATURE_PREFIX = "# parsed_by = collodrift"
NEWDOC_PATTERN = re.compile(r"(?m)^# newdoc\b.*\n")
DATE_PATTERN = re.compile(r"(?mi)^#\s*(?:meta::)?(?:year|date)\s*=\s*[^\s_]")
SENTENCE_ID_PATTERN = re.compile(r"(?m)^#\s*sent_id\b")
# What an earlier run recorded, if its output is parsed again.
RECORD_PATTERN = re.compile(r"(?m)^# (?:parsed_by|parser_model|spelling|unknown_word_rate) = .*\n")
RATE_COMMENT = "# unknown_word_rate = "
RATE_WIDTH = 6


class Job(NamedTuple):
    """One input file, and where its output goes."""

    input_file: InputFile
    output_path: Path
    fields: dict[str, str]
    signature: str  # the first line of the output

    def is_done(self) -> bool:
        """Return whether the output is up to date. Raises `OutputError` if `parse` did not write it."""
        if not self.output_path.exists():
            return False
        with convert_read_errors(self.output_path, OutputError), self.output_path.open("rb") as file:
            first_line = file.readline(200).decode(errors="replace")
        if not first_line.startswith(SIGNATURE_PREFIX):
            raise OutputError(f"{self.output_path} is not from `collodrift parse`; choose another directory")
        return first_line == self.signature


class FileSummary(NamedTuple):
    """What was written for one input file."""

    word_count: int
    has_own_date: bool


def compute_signature(input_file: InputFile, fields: Mapping[str, str], options_digest: bytes) -> str:
    """Return a comment line with a hash of the input, its fields and the options."""
    with convert_read_errors(input_file, CorpusError), input_file.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr(fields).encode() + options_digest)
    return f"{SIGNATURE_PREFIX} {digest.hexdigest()[:16]}\n"


def write_corpus_file(job: Job, segments: Iterable[ParsedSegment], record: Mapping[str, str]) -> FileSummary:
    """Write the output atomically. Every text gets the fields of the job and those of `record`."""
    word_count = 0
    sentence_count = 0
    has_own_date = False
    id_prefix = re.sub(r"[\s/]+", "-", job.input_file.stem)
    with write_atomically(job.output_path) as (path,), path.open("wb") as file:
        file.write(job.signature.encode())
        rate = None
        for segment in segments:
            comments = RECORD_PATTERN.sub("", segment.comments)
            has_date = bool(DATE_PATTERN.search(comments))
            newdoc = NEWDOC_PATTERN.search(comments)
            if newdoc or rate is None:
                if rate:
                    rate.write()
                # The file's fields come first, so that the text's own fields override them.
                fields = {
                    name: value for name, value in job.fields.items() if not has_date or name not in ("year", "date")
                }
                lines = [f"# {name} = {' '.join(value.split())}\n" for name, value in (fields | dict(record)).items()]
                file.write(((newdoc[0] if newdoc else "") + "".join(lines)).encode(errors="replace"))
                comments = NEWDOC_PATTERN.sub("", comments, count=1)
                rate = _UnknownWordRate(file)
            for sentence in segment.sentences:
                sentence_count += 1
                if not SENTENCE_ID_PATTERN.search(comments):
                    comments += f"# sent_id = {id_prefix}-{sentence_count}\n"
                file.write((comments + sentence).encode(errors="replace"))
                comments = ""
            rate.add(segment)
            word_count += segment.word_count
            has_own_date |= has_date
        if rate:
            rate.write()
    return FileSummary(word_count, has_own_date)


class _UnknownWordRate:
    """A comment in the header of a text, whose value is filled in when the text has been written."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offset = file.tell() + len(RATE_COMMENT)
        self._unknown_count = 0
        self._lower_case_count = 0
        file.write(f"{RATE_COMMENT}{'_':{RATE_WIDTH}}\n".encode())

    def add(self, segment: ParsedSegment) -> None:
        self._unknown_count += segment.unknown_count
        self._lower_case_count += segment.lower_case_count

    def write(self) -> None:
        if self._lower_case_count:
            self._file.seek(self._offset)
            self._file.write(f"{self._unknown_count / self._lower_case_count:.{RATE_WIDTH - 2}f}".encode())
            self._file.seek(0, 2)
