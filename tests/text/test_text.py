import random

import numpy as np
import pytest

from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.inference.explain import word_effects
from lexigraph.text.lost import lost_rows
from lexigraph.text.papers import PapersWords, TextSgcWords
from lexigraph.text.unicode import UnicodeWords, pieces, without_pieces
from toys import FILLER, fitted, settings_of

DEFAULT = UnicodeWords(keep_symbols=True, fold_spellings=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Red-Wine glass, 12oz!", ["red", "wine", "glass", "12oz", "!"]),
        ("Straße\u00a0CAFE\u0301™", ["strasse", "café"]),
        ("Красное вино", ["красное", "вино"]),
        ("हिन्दी किताब", ["हिन्दी", "किताब"]),
        ("USB红酒杯。", ["usb", "红", "酒", "杯", "红酒", "酒杯"]),
        ("ﾜｲﾝ", ["ワ", "イ", "ン", "ワイ", "イン"]),
        ("แก้ว", ["แ", "ก้", "ว", "แก้", "ก้ว"]),
        ("so good 😂", ["so", "good", "😂"]),
        (" \t", []),
    ],
)
def test_the_default_tokeniser_erases_no_script(text, words):
    assert DEFAULT.split(text) == UnicodeWords().split(text) == words


@pytest.mark.parametrize(
    ("text", "words", "saved_words"),
    [
        ("C, C++11 or C#.", "c c++ 11 or c#", "c c 11 or c"),
        ("Notepad++ A+ a+b 3+ item#4", "notepad++ a+ a b 3 item 4", "notepad a a b 3 item 4"),
        ("fine:) :-( size:(2)", "fine :) :-( size 2", "fine size 2"),
        ("FIRIN f\u0131r\u0131n İĞNE", "firin firin iğne", "firin f\u0131r\u0131n i\u0307ğne"),
        ("ΦΩΣ φώς", "φωσ φωσ", "φωσ φώσ"),
        ("sauce\xadpan li\u200bd\ufeff", "saucepan lid", "sauce pan li d"),
    ],
)
def test_symbols_and_spellings_and_what_saved_models_make_of_them(text, words, saved_words):
    assert DEFAULT.split(text) == words.split()
    assert UnicodeWords().split(text) == saved_words.split()


@pytest.mark.parametrize("model", ["auto", "linear_svm"])
def test_a_model_tells_symbols_apart_and_explains_by_them(model):
    words, fillers = (
        ["c", "c++", "c#", ":)", ":(", "f\u0131r\u0131n"],
        np.random.default_rng(0).choice(FILLER, 120),
    )
    texts = [f"{word} {filler}" for word, filler in zip(words * 20, fillers, strict=True)]
    corpus = Corpus(ids=list(map(str, range(120))), texts=texts, labels=list("uvwxyz") * 20)
    pipeline = fitted(corpus, f"model={model}").pipeline
    new = Corpus(ids=list("1234567"), texts=[f"new {word}" for word in [*words, "FI\xadRIN"]])
    probabilities = pipeline.predict_proba(new)
    assert list(pipeline.task.decide(probabilities)["predicted"]) == list("uvwxyzz")
    np.testing.assert_allclose(probabilities[5], probabilities[6], atol=1e-6)
    strongest = [word_effects(pipeline, new.take(np.array([row])))[0][0] for row in (1, 2, 3, 4, 6)]
    assert strongest == ["c++", "c#", ":)", ":(", "firin"]


def test_lost_rows_are_counted():
    texts = ["pan lid", "...", " ", "Красное вино!", "вино", "café"]
    assert lost_rows(texts, DEFAULT.fit(texts)) == {"emptied_rows": 1, "erased_script_rows": 0}
    papers = PapersWords(min_count=1, drop_stop_words=False)
    assert lost_rows(texts, papers.fit(texts)) == {"emptied_rows": 2, "erased_script_rows": 2}
    with pytest.raises(UserError, match=r"erase the script of 2 of 3 texts.*text=unicode"):
        papers.fit(texts[3:])


def test_pieces_of_a_text_can_be_taken_out():
    assert pieces("Red wine, RED 红酒杯") == ["red", "wine", "红酒", "杯"]
    assert without_pieces("Red redder RED 红酒杯", {"red", "红酒"}).split() == ["redder", "杯"]
    assert pieces("C++ c İĞ\xadNE iğne :(") == ["c++", "c", "iğne", ":("]
    assert without_pieces("C++ c İĞ\xadNE iğne :(", {"c", "iğne"}).split() == ["C++", ":("]


def test_the_papers_cleaning_worked_by_hand():
    words = PapersWords(min_count=1, drop_stop_words=False).split("It's (NOT) café-au-lait, DON'T; don't?")
    assert words == ["it", "'s", "(", "not", ")", "caf", "au", "lait", ",", "don't", "do", "n't", "?"]


def test_sgcs_cleaning_joins_what_punctuation_parts():
    assert TextSgcWords(min_count=1, drop_stop_words=False).split("Don't mail CS.cmu.edu!") == [
        "dont",
        "mail",
        "cscmuedu",
    ]


def test_the_papers_filter_drops_stop_words_and_rare_words_from_new_texts_too():
    tokenizer = PapersWords(min_count=2, drop_stop_words=True)
    assert tokenizer.fit(["the cat sat", "the cat", "the"]).lists() == [["cat"], ["cat"], []]
    assert tokenizer.transform(["sat cat dog"]).lists() == [["cat"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "size"),
    [("mr", 18_764), ("r8", 7_688), ("r52", 8_892), ("ohsumed", 14_157), ("20ng", 42_757)],
)
def test_the_published_vocabularies(dataset, size, data_dir):
    settings = settings_of(f"dataset={dataset}", f"data_dir={data_dir}")
    assert len(wiring.pipeline(settings).text.fit(wiring.dataset(settings).read().texts).words) == size


@pytest.mark.parametrize("tokenizer", [DEFAULT, UnicodeWords()])
def test_ascii_text_is_split_as_any_other(tokenizer):
    noise = "".join(random.Random(0).choices("aC1 ++#:;='-()$!", k=50_000))
    text = " a".join(map(chr, range(128))) + noise
    for part in text, *(text[start : start + 6] for start in range(2000)):
        assert tokenizer.split(part) == tokenizer.split(f"{part} é")[:-1]
