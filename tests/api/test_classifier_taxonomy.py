from pathlib import Path

from lexigraph import Classifier


def test_a_class_that_only_the_taxonomy_names_is_predicted():
    Path("classes.csv").write_text("label\nPans\nMascaras\nHammers\n")
    kinds = {"frying pan": "Pans", "claw hammer": "Hammers", "lash mascara": None}
    texts = [f"{noun} {size}" for size in range(20) for noun in kinds]
    classifier = Classifier("tfidf_lr", options={"dataset.taxonomy": "classes.csv"})
    classifier.fit(texts, [*kinds.values()] * 20).save("saved")
    assert classifier.predictions_["predicted"].tolist() == ["Pans", "Hammers", "Mascaras"] * 20
    for each in classifier, Classifier.load("saved"):
        assert each.classes_.tolist() == ["Hammers", "Mascaras", "Pans"]
        assert each.predict(["black mascara", "large pan"]).tolist() == ["Mascaras", "Pans"]
        assert each.predict_proba(["black mascara"]).argmax() == 1
