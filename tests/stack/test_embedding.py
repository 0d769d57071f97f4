import math

import pytest

from benchside.errors import BadSettings
from benchside.platform.embedding import LocalEmbedder
from benchside.platform.settings import Settings


@pytest.fixture(scope="module")
def embedder(cache):
    """The suite's own remembers each text, so it would hide a difference between batches."""
    return LocalEmbedder(Settings().embedding_model, cache)


def similarity(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def test_paraphrases_are_closer_than_unrelated_texts(embedder):
    asked, same, other = embedder.embed(["symptoms of a disease", "signs of an illness", "count the table's rows"])
    assert similarity(asked, same) > similarity(asked, other) + 0.3


def test_any_text_gets_a_unit_vector(embedder):
    texts = ["", "gene " * 5000, "\ud800", "a", "a"]
    assert [math.hypot(*vector) for vector in embedder.embed(texts)] == pytest.approx([1] * len(texts))
    assert embedder.embed([]) == []


def test_a_vector_does_not_depend_on_its_batch(embedder):
    assert embedder.embed(["a much longer text " * 9, "gene"])[1] == pytest.approx(
        embedder.embed(["gene"])[0], abs=1e-5
    )


def test_a_folder_without_the_model_names_what_it_lacks(tmp_path):
    with pytest.raises(BadSettings, match=r"tokenizer\.json"):
        LocalEmbedder(str(tmp_path)).warm()
