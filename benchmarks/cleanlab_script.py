"""The job of `tagsift audit` on goemotions, as one would script it without tagsift."""

import sys

import joblib
import numpy as np
import pandas as pd
from cleanlab.multilabel_classification.filter import find_multilabel_issues_per_class
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier


def main(file: str) -> None:
    table = pd.read_csv(file, sep="\t", names=["text", "tags", "id"], quoting=3)
    given = table["tags"].str.get_dummies(",")
    tags = given.to_numpy()
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2))
    X = words.fit_transform(table["text"])

    model = OneVsRestClassifier(LogisticRegression(C=3, max_iter=1000), n_jobs=-1)
    folds = KFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(model, X, tags, cv=folds, method="predict_proba")
    lists = [np.flatnonzero(row).tolist() for row in tags]
    flagged = find_multilabel_issues_per_class(lists, chances, n_jobs=1)

    rows, columns = np.nonzero(tags | flagged)
    verdicts = {"id": table["id"].to_numpy()[rows], "tag": given.columns[columns]}
    verdicts |= {"confidence": chances[rows, columns], "flagged": flagged[rows, columns]}
    pd.DataFrame(verdicts).sort_values("confidence").to_csv("tags.csv", index=False)
    kept = (tags > 0) & ~flagged
    cleaned = table.assign(tags=[",".join(given.columns[row]) for row in kept])
    cleaned.to_csv("cleaned.tsv", sep="\t", header=False, index=False, quoting=3)
    joblib.dump((words, model.fit(X, kept)), "model.joblib")


if __name__ == "__main__":
    main(sys.argv[1])
