"""The kernel that splits many texts in one call."""

from chaintag.core.arrays import Bytes, CodePoints, Offsets
from chaintag.core.characters import DIGIT, INVISIBLE, SPACE
from chaintag.jit import direct_kernel, routine
from chaintag.text.sentences import SplitText, find_sentences
from chaintag.text.tables import Tables, role_at
from chaintag.text.tokens import LONGEST_TOKEN, token_length


@direct_kernel
def split_texts(
    tables: Tables,
    characters: CodePoints,
    text_offsets: Offsets,
    starts: Offsets,
    ends: Offsets,
    roles: Bytes,
    sentence_offsets: Offsets,
    document_offsets: Offsets,
) -> tuple[int, int]:
    """Fill the arrays of a TokenBatch, and return the numbers of tokens and of sentences.

    `roles` is scratch space. It and the outputs need room for a token at every character.
    """
    tokens = sentences = 0
    for document in range(len(text_offsets) - 1):
        document_offsets[document] = sentences
        origin = text_offsets[document]
        text = characters[origin : text_offsets[document + 1]]
        last = tokens + _find_tokens(tables, text, starts[tokens:], ends[tokens:], roles[tokens:])
        split = SplitText(text, starts[tokens:last], ends[tokens:last], roles[tokens:last])
        for _ in range(find_sentences(tables, split, sentence_offsets[sentences:])):
            sentence_offsets[sentences] += tokens
            sentences += 1
        for token in range(tokens, last):
            starts[token] += origin
            ends[token] += origin
        tokens = last
    sentence_offsets[sentences] = tokens
    document_offsets[-1] = sentences
    return tokens, sentences


@routine
def _find_tokens(
    tables: Tables, text: CodePoints, starts: Offsets, ends: Offsets, roles: Bytes
) -> int:
    # Where a word ends is hard to foresee, so all are measured first, without a branch. `ends`
    # holds the lengths, since a token's end is written only at or before its first character.
    length = 0
    for position in range(len(text) - 1, -1, -1):
        length = (length + 1) * (tables.roles[text[position]] <= DIGIT)
        ends[position] = length
    count = start = 0
    while start < len(text):
        role = tables.roles[text[start]]
        if role == SPACE or (role == INVISIBLE and tables.version > 1):
            start += 1
            continue
        limit = min(start + LONGEST_TOKEN, len(text))
        head = start  # the first visible character
        end = start if tables.by_character else min(start + ends[start], limit)
        if tables.by_whitespace:
            while end < limit and tables.roles[text[end]] != SPACE:
                end += 1
        elif role_at(tables, text, end) != SPACE:  # most tokens are plain words, and skip this
            while role_at(tables, text, head) == INVISIBLE and head + 1 < limit:
                if role_at(tables, text, head + 1) == SPACE:
                    break
                head += 1
            after_word = role_at(tables, text, start - 1) <= DIGIT
            end = head + token_length(tables, text[head:limit], after_word)
        starts[count], ends[count], roles[count] = start, end, tables.roles[text[head]]
        while tables.version > 1 and tables.roles[text[ends[count] - 1]] == INVISIBLE:
            ends[count] -= 1
        count += 1
        start = end + (role_at(tables, text, end) == SPACE)
    return count
