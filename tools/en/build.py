"""Build the ready-made English model, src/chaintag/data/en.chaintag. `make en` runs this.

The teacher takes most of an hour on two cores. Its labels are cached, so a rerun takes minutes.
"""

import gzip
import logging
import os
import random
from pathlib import Path

from written_text import fillers_from, written_documents

import chaintag
from chaintag import Document
from chaintag.text import TokenizerSettings, align

TEACHER = "dslim/bert-base-NER"
BUDGET, FIRST_BUDGET = 2_800_000, 300_000  # tokens
WRITTEN_DOCUMENTS = 10_000
# The teacher learned on text whose compounds are whole. The model infers this from the tokens.
SPLITTING = TokenizerSettings(split_hyphens=False, clitics="'d 'll 'm 're 's 've n't")

HERE = Path(__file__).parent
MODEL = HERE.parent.parent / "src" / "chaintag" / "data" / "en.chaintag"


def open_text(folder: Path) -> list[Document]:
    """Return the documents of the open corpus, which has one on each line, in a fixed shuffle."""
    files = [gzip.decompress(path.read_bytes()).decode() for path in sorted(folder.glob("*.gz"))]
    texts = [line for text in files for line in text.split("\n") if line]
    random.Random(0).shuffle(texts)
    return list(align(map(Document, texts), SPLITTING))


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    documents = open_text(Path(os.environ["CHAINTAG_CORPORA"], "open"))
    # A first student finds the names that fill the templates.
    first = chaintag.train(unlabelled=documents, teacher=TEACHER, budget=FIRST_BUDGET)
    fillers = fillers_from(first.tag_many(documents, threads=None, min_confidence=0.8))
    tagger = chaintag.train(
        unlabelled=documents,
        teacher=TEACHER,
        budget=BUDGET,
        silver=list(align(written_documents(fillers, WRITTEN_DOCUMENTS), SPLITTING, quiet=True)),
        min_documents=2,
        description=(HERE / "description.txt").read_text("utf-8"),
    )
    tagger.save(MODEL)


if __name__ == "__main__":
    main()
