"""No feature of a model spells a contact detail or a long number."""

import pytest

import chaintag
from chaintag import Document

SECRETS = {
    "zqwv.kjxb@hjqz.example": ["zqwv", "kjxb", "hjqz", "zqw"],
    "https://example.org/vbnq": ["vbnq"],
    "4539 7391 0465 8278": ["4539", "7391", "8278"],
    "219-09-9999": ["219", "9999"],
    "+44 20 7946 0312": ["7946", "0312"],
    "REF-735164": ["735", "164"],
}


@pytest.mark.parametrize("options", [{}, {"preset": "classic"}, {"learner": "hmm"}])
def test_a_model_learns_their_shapes_without_storing_them(options):
    documents = [
        Document(f"Oslo sent {secret} today.", [(0, 4, "LOC"), (10, 10 + len(secret), "SECRET")])
        for secret in SECRETS
    ]
    tagger = chaintag.train(documents * 3, **options)
    stored = tagger._model.space.symbols.text
    assert "Oslo" in stored
    assert [piece for pieces in SECRETS.values() for piece in pieces if piece in stored] == []
    assert tagger.tag("Oslo sent 514-69-0360 today.").entities[-1].text == "514-69-0360"


@pytest.mark.filterwarnings("ignore::chaintag.ChaintagWarning")
def test_a_model_of_personal_data_holds_none_of_its_numbers(corpora):
    documents = chaintag.read(corpora / "presidio" / "train.json")
    stored = chaintag.train(documents)._model.space.symbols.text.casefold()
    kinds = "US_SSN", "CREDIT_CARD", "IBAN_CODE", "EMAIL_ADDRESS", "IP_ADDRESS", "DOMAIN_NAME"
    secrets = [e.text for d in documents for e in d.entities if e.label in kinds]
    assert len(secrets) > 150
    assert [secret for secret in secrets if secret.casefold() in stored] == []
