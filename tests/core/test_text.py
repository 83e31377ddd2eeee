import pytest

from lexigraph.config import wiring
from lexigraph.text.papers import PapersWords, TextSgcWords
from lexigraph.text.unicode import UnicodeWords, pieces, without_pieces
from toys import settings_of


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
    assert UnicodeWords().split(text) == words


def test_pieces_of_a_text_can_be_taken_out():
    assert pieces("Red wine, RED 红酒杯") == ["red", "wine", "红酒", "杯"]
    assert without_pieces("Red redder RED 红酒杯", {"red", "红酒"}).split() == ["redder", "杯"]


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


def test_ascii_text_is_split_as_any_other():
    text = " a".join(map(chr, range(128)))
    assert UnicodeWords().split(text) == UnicodeWords().split(f"{text} é")[:-1]
