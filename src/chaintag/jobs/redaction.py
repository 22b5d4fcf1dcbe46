"""An input given back without its names: the work of `chaintag tag --to redacted`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, islice
from typing import Any

from chaintag.document import Document, Entity
from chaintag.formats import Input
from chaintag.formats.column_names import is_column_name, is_usual_name
from chaintag.formats.rewriting.nested import NAMES_FIELD
from chaintag.formats.rewriting.records import Record, Rewriting
from chaintag.jobs.pipeline import Job, in_bursts
from chaintag.rules.fields import type_by_field
from chaintag.rules.mentions import Mentions, is_person, words_of
from chaintag.rules.redaction import Hits, Redactor, merged
from chaintag.rules.word_lists import FUNCTION_WORDS
from chaintag.tagger import Tagger
from chaintag.tagger.batches import as_document
from chaintag.tagger.hits import find_hits

_SEAM = 300  # characters on each side of a cut in a long text
_ESCAPE = re.compile(r"""\\(?:u([\da-fA-F]{4})|[nrt"\\/])""")
_MOST_FIELDS = 20  # that the summary lists


class InputRedactor:
    """Redacts one input, and on request the name of its file."""

    def __init__(self, tagger: Tagger, job: Job, redactor: Redactor, file_name: str = "") -> None:
        self._redactor, self._file_name = redactor, file_name
        self._find_hits = partial(find_hits, tagger, options=job.options, threads=job.threads)
        self._person_type = next(filter(is_person, tagger.types), "PER")
        self._name_words = set(words_of(file_name))
        self._named: dict[str, Entity] = {}  # what was found that the file's name may mention

    def pieces(self, opened: Input) -> Iterator[str | bytes]:
        """Yield the input in its own form, without its names."""
        assert opened.rewriting
        rewriting = opened.rewriting
        bursts = (map(_without_escapes, burst) for burst in in_bursts([opened]))
        hits = chain.from_iterable(map(self._find_hits, bursts))
        rebuilt = (
            self._rebuilt(record, list(islice(hits, len(record.texts))), rewriting.is_one_text)
            for record in rewriting.records
        )
        yield from rewriting.write(rebuilt)
        next(hits, None)  # so that the reader reaches its end, and gives its notes

    def _rebuilt(self, record: Record, hits: list[Hits], is_one_text: bool) -> Any:
        texts, fields = record.texts, record.fields
        if is_one_text and len(hits) > 1:
            hits, texts, fields = [self._joined(hits)], ["".join(texts)], fields[:1]
        # A key such as due_by is no text for the model, but it may still spell a person's name.
        keys = [
            n for n, field in enumerate(fields) if field == NAMES_FIELD and is_column_name(texts[n])
        ]
        for number in keys:
            hits[number].document.entities.clear()
        for found, text, field in zip(hits, texts, fields, strict=True):
            if label := type_by_field(field, text, self._person_type):
                found.matches.append(Entity(0, len(text), label, text))
        spans = self._redactor.redaction.spans(hits)
        for number in keys:
            spans[number] = [entity for entity in spans[number] if is_person(entity.label)]
        if self._file_name:
            self._named |= {e.text: e for found in spans for e in found if self._may_be_named(e)}
        return record.rebuild(self._redactor.replace_all(texts, spans, fields))

    def _may_be_named(self, entity: Entity) -> bool:
        words = words_of(entity.text)
        return not self._name_words.isdisjoint([*words, "".join(words)])

    def _joined(self, parts: Sequence[Hits]) -> Hits:
        """Join the parts in which a long text was tagged. A match may cross a cut."""
        texts = [part.document.text for part in parts]
        text, origins = "".join(texts), list(accumulate(map(len, texts[:-1]), initial=0))
        whole = Hits(Document(text), [], [], [])
        for (document, matches, allowed, fringes), origin in zip(parts, origins, strict=True):
            whole.document.entities.extend(_moved(document.entities, origin))
            whole.matches.extend(_moved(matches, origin))
            whole.allowed.extend(_moved(allowed, origin))
            whole.fringes.extend(_moved(fringes, origin))
        seams = self._find_hits(as_document(text[at - _SEAM : at + _SEAM]) for at in origins[1:])
        for seam, cut in zip(seams, origins[1:], strict=True):
            whole.matches.extend(
                e for e in _moved(seam.matches, cut - _SEAM) if e.start < cut < e.end
            )
        return whole

    def file_name(self) -> str:
        """Return the file's name without what it or the file itself was found to name.

        A name such as "ada_lovelace_cv" is also tagged as it would be written in a sentence.
        """
        name, redaction = self._file_name, self._redactor.redaction
        spaced = re.sub(r"[_.+-]", " ", name)
        titled = re.sub(r"[^\W\d]+", _capitalised, spaced)
        as_written, as_words, as_title = self._find_hits(map(as_document, [name, spaced, titled]))
        spans = [span for found in redaction.spans([as_written, as_words]) for span in found]
        spans += [entity for entity in redaction.names(as_title) if is_person(entity.label)]
        spans += Mentions(self._named.values()).within(titled)
        return self._redactor.replace_all([name], [merged(name, spans)], ["file names"])[0]


def typed_input(texts: Sequence[str]) -> Input:
    """Return the input for the texts of `--text`, each of which comes back as a line."""
    records = (Record([text], ["text"], lambda new: f"{new[0]}\n") for text in texts)
    return Input("text", map(Document, texts), rewriting=Rewriting(records, iter, ".txt"))


def _without_escapes(document: Document) -> Document:
    """Return JSON that stands inside a text with plain characters for its escapes, as many as they.

    Otherwise the n of an escaped line break would be taken for a part of the next word.
    """

    def plain(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16)) if escape[1] else {"n": "\n"}.get(escape[0][1], " ")
        return (
            character * len(escape[0]) if character.isalpha() else character.rjust(len(escape[0]))
        )

    if "\\" not in document.text or not document.text.lstrip().startswith(("{", "[")):
        return document
    return replace(document, text=_ESCAPE.sub(plain, document.text))


def _capitalised(match: re.Match[str]) -> str:
    word = match[0]
    is_ordinary = word in FUNCTION_WORDS or is_usual_name(word)
    return word if is_ordinary else word[0].upper()[0] + word[1:]


def _moved(entities: Iterable[Entity], distance: int) -> list[Entity]:
    return [replace(e, start=e.start + distance, end=e.end + distance) for e in entities]


def summary(counts: Counter[tuple[str, str]]) -> Iterator[str]:
    """Yield the lines that say what was replaced, given its counts by field and type."""
    by_type, by_field = Counter[str](), dict[str, Counter[str]]()
    for (field, label), count in counts.items():
        by_type[label] += count
        by_field.setdefault(field, Counter())[label] = count

    def listed(types: Counter[str]) -> str:
        return ", ".join(f"{label} {count:,}" for label, count in types.most_common())

    yield f"Replaced {counts.total():,}: {listed(by_type) or 'nothing was found to redact'}"
    fields = sorted(by_field.items(), key=lambda item: -item[1].total())
    for field, types in fields[:_MOST_FIELDS]:
        yield f"  in {field}: {listed(types)}"
    if rest := fields[_MOST_FIELDS:]:
        yield f"  in {len(rest):,} other fields: {listed(sum((t for _, t in rest), Counter()))}"
