"""scikit-learn pipelines through skl2onnx."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import skl2onnx
from skl2onnx.common.data_types import StringTensorType
from sklearn import ensemble
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from devtool.common import ROOT
from harness.values import Feeds
from suite.exporters.recipes import Recipe, main


def pipeline(
    estimator: Any, features: int, labels: list[Any], file: Path
) -> list[Feeds]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1500, features), np.float32)
    scores = np.sin(x) @ rng.standard_normal((features, len(labels)))
    x[rng.random(x.shape) < 0.05] = np.nan
    model = make_pipeline(SimpleImputer(), StandardScaler(), estimator)
    model.fit(x[:1000], np.array(labels)[scores[:1000].argmax(1)])
    onnx.save(skl2onnx.to_onnx(model, x[:1]), file)
    return [{"X": x[1000:]}, {"X": x[-1:]}]


def tfidf(file: Path) -> list[Feeds]:
    """Tells from which third of the project's licence a line is."""
    lines = [
        line for line in (ROOT / "LICENSE.TXT").read_text().splitlines() if line.strip()
    ]
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())
    model.fit(lines, 3 * np.arange(len(lines)) // len(lines))
    # ONNX Runtime needs the locale installed, and few machines have the default.
    options = {TfidfVectorizer: {"locale": "C.UTF-8"}}
    types = [("X", StringTensorType([None, 1]))]
    onnx.save(skl2onnx.to_onnx(model, initial_types=types, options=options), file)
    return [
        {"X": np.array(texts)[:, None]}
        for texts in (lines, ["Déjà vu: THE Work!", "", "?"])
    ]


def recipes(small: bool) -> dict[str, Recipe]:
    options = {"n_estimators": 3, "max_depth": 3} if small else {}
    forest = ensemble.RandomForestClassifier(random_state=0, **options)
    boosted = ensemble.GradientBoostingClassifier(random_state=0, **options)
    features = 4 if small else 20
    return {
        "forest_sklearn": partial(pipeline, forest, features, ["low", "mid", "high"]),
        "boosted_sklearn": partial(pipeline, boosted, features, [3, 7]),
    }


if __name__ == "__main__":
    main(recipes(small=False) | {"tfidf_sklearn": tfidf}, recipes(small=True))
