"""An input given back without its names: the work of `chaintag tag --to redacted`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat, starmap
from typing import Any

import numpy as np

from chaintag.core.arrays import Flags, code_points
from chaintag.core.spans import Spans, Stretch, concatenated
from chaintag.core.strings import Strings
from chaintag.formats import Input
from chaintag.formats.column_names import is_column_name, is_usual_name
from chaintag.formats.rewriting.nested import NAMES_FIELD
from chaintag.formats.rewriting.records import Record, Records, Rewriting, record_batches
from chaintag.jit.strings import holding, packed
from chaintag.jobs.pipeline import Job, in_bursts
from chaintag.rules.fields import type_by_field, type_of_field
from chaintag.rules.mentions import are_people, is_person, other_mentions
from chaintag.rules.redaction import Hits, Redactor, Removed
from chaintag.rules.word_lists import FUNCTION_WORDS
from chaintag.rules.words import batch_words, words_of
from chaintag.tagger import Tagger
from chaintag.tagger.hits import HitFinder

_SEAM = 300  # characters on each side of a cut in a long text
_ESCAPE = re.compile(r"""\\(?:u([\da-fA-F]{4})|[nrt"\\/])""")
_MOST_FIELDS = 20  # that the summary lists


class InputRedactor:
    """Redacts one input, and on request the name of its file."""

    def __init__(self, tagger: Tagger, job: Job, redactor: Redactor, file_name: str = "") -> None:
        self._redactor, self._file_name = redactor, file_name
        self._finder = HitFinder(tagger, replace(job.options, needs_confidence=False), job.threads)
        self._person_type = next(filter(is_person, tagger.types), "PER")
        self._name_words = set(words_of(file_name))
        self._named: dict[str, str] = {}  # the label of each name that the file's name may mention

    def pieces(self, opened: Input) -> Iterator[str | bytes]:
        """Yield the input in its own form, without its names."""
        assert opened.rewriting
        search = partial(self._searched, is_one_text=opened.rewriting.is_one_text)
        bursts = in_bursts([(opened, opened.rewriting.records)])
        searched = chain.from_iterable(self._finder.map(search, record_batches(b)) for b in bursts)
        yield from opened.rewriting.write(chain.from_iterable(starmap(self._rebuilt, searched)))

    def _searched(self, batch: Records, is_one_text: bool) -> tuple[Records, Removed]:
        """Return the batch with its texts end to end, and what goes from them."""
        batch = batch._replace(texts=Strings.between(*packed([batch.texts])))
        hits = self._finder.in_texts(_without_escapes(batch.texts))
        if is_one_text:
            batch, hits = self._joined(batch, hits)
        # A key such as due_by is no text for the model, but it may still spell a person's name.
        is_key = _are_keys(batch)
        by_field = Spans.of(self._typed_by_field(batch), hits.text_offsets)
        hits = hits._replace(
            entities=hits.entities.take(~is_key[hits.entities.documents]),
            matches=concatenated([hits.matches, by_field]),
        )
        removed = self._redactor.redaction.removed(hits, batch.offsets)
        if is_key.any():
            removed = removed.take(are_people(removed.spans) | ~is_key[removed.spans.documents])
        return batch, removed

    def _typed_by_field(self, batch: Records) -> Iterator[Stretch]:
        for number, field in enumerate(batch.field_names):
            if type_of_field(field):
                values = batch.texts.take(batch.fields == number)
                for start, value in zip(values.starts.tolist(), values.tolist(), strict=True):
                    if label := type_by_field(field, value, self._person_type):
                        yield start, start + len(value), label, None

    def _joined(self, batch: Records, hits: Hits) -> tuple[Records, Hits]:
        """Join the parts in which each long text was tagged. A match may cross a cut."""
        offsets = hits.text_offsets[batch.offsets]
        whole = Hits(hits.characters, offsets, *(spans.moved(0, offsets) for spans in hits[2:]))
        if len(cuts := np.setdiff1d(hits.text_offsets, offsets)):
            after = offsets.searchsorted(cuts)
            starts = np.maximum(cuts - _SEAM, offsets[after - 1])
            ends = np.minimum(cuts + _SEAM, offsets[after])
            seams = self._finder.in_texts(Strings(hits.characters, starts, ends))
            owners = seams.matches.documents
            found = seams.matches.moved((starts - seams.text_offsets[:-1])[owners], offsets)
            crossing = found.take((found.starts < cuts[owners]) & (cuts[owners] < found.ends))
            whole = whole._replace(matches=concatenated([whole.matches, crossing]))
        texts, fields = (
            Strings.between(batch.texts.characters, offsets),
            batch.fields[batch.offsets[:-1]],
        )
        return batch._replace(texts=texts, offsets=np.arange(len(offsets)), fields=fields), whole

    def _rebuilt(self, batch: Records, removed: Removed) -> Iterable[Any]:
        if self._file_name:
            labels = map(removed.spans.names.__getitem__, removed.spans.types.tolist())
            found = dict(zip(removed.names.tolist(), labels, strict=True))
            self._named |= {name: found[name] for name in filter(self._may_be_named, found)}
        layout = batch.offsets, batch.fields, batch.field_names
        return batch.rebuild(self._redactor.replaced(batch.texts, removed, *layout))

    def _may_be_named(self, name: str) -> bool:
        words = words_of(name)
        return not self._name_words.isdisjoint([*words, "".join(words)])

    def file_name(self) -> str:
        """Return the file's name without what it or the file itself was found to name.

        A name such as "ada_lovelace_cv" is also tagged as it would be written in a sentence.
        """
        name, redaction = self._file_name, self._redactor.redaction
        spaced = re.sub(r"[_.+-]", " ", name)
        titled = re.sub(r"[^\W\d]+", _capitalised, spaced)
        hits = self._finder.in_texts(Strings.of([name, spaced, titled]))
        words = batch_words(hits.characters, hits.text_offsets)
        found = redaction.names(hits, words)
        plain = found.take(found.documents < 2)  # only with spaces does a name show its parts
        again = other_mentions(
            hits.characters, hits.text_offsets, words, np.array([0, 2, 3]), plain
        )
        found = concatenated([found.take((found.documents < 2) | are_people(found)), again])
        offsets, fringes = hits.text_offsets[:2], hits.fringes.take(hits.fringes.documents < 2)

        def in_name(spans: Spans) -> Spans:
            return spans.moved(-hits.text_offsets[spans.documents], offsets)

        together = Hits(
            code_points(name),
            offsets,
            in_name(found),
            _mentions_in(titled, self._named),
            hits.allowed.take(hits.allowed.documents == 0),
            in_name(fringes),
        )
        return self._redactor.replaced_in(name, redaction.removed(together), "file names")


def typed_input(texts: Sequence[str]) -> Input:
    """Return the input for the texts of `--text`, each of which comes back as a line."""
    records = (Record([text], ["text"], lambda new: f"{new[0]}\n") for text in texts)
    return Input("text", iter(()), rewriting=Rewriting(records, iter, ".txt"))


def _are_keys(batch: Records) -> Flags:
    is_key = np.zeros(batch.texts.size, np.bool_)
    if NAMES_FIELD in batch.field_names:
        is_key = batch.fields == batch.field_names.index(NAMES_FIELD)
        is_key[is_key] = list(map(is_column_name, batch.texts.take(is_key).tolist()))
    return is_key


def _mentions_in(text: str, names: dict[str, str]) -> Spans:
    """Return where a text mentions any of these names, which are given with their labels."""
    characters, offsets = packed([Strings.of([text, *names])])
    spans = Spans.of(zip(offsets[1:], offsets[2:], names.values(), repeat(None)), offsets)
    words, one_record = batch_words(characters, offsets), np.array([0, 1 + len(names)])
    found = other_mentions(characters, offsets, words, one_record, spans)
    return found.take(found.documents == 0)


def _without_escapes(texts: Strings) -> Strings:
    """Return JSON that stands inside texts with plain characters for its escapes, as many as they.

    Otherwise the n of an escaped line break would be taken for a part of the next word.
    """

    def plain(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16)) if escape[1] else {"n": "\n"}.get(escape[0][1], " ")
        return (
            character * len(escape[0]) if character.isalpha() else character.rjust(len(escape[0]))
        )

    changed = texts.characters
    for number in holding(texts, "\\"):
        if (text := texts.at(number)).lstrip().startswith(("{", "[")):
            changed = changed.copy() if changed is texts.characters else changed
            changed[texts.starts[number] : texts.ends[number]] = code_points(
                _ESCAPE.sub(plain, text)
            )
    return texts._replace(characters=changed)


def _capitalised(match: re.Match[str]) -> str:
    word = match[0]
    is_ordinary = word in FUNCTION_WORDS or is_usual_name(word)
    return word if is_ordinary else word[0].upper()[0] + word[1:]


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
