"""The case study by the book: pandas, dummies, scikit-learn trees and a statsmodels logit.

python -m benchmarks.case_study_book LOG
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier


def main(path: str) -> None:
    log = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)
    customer = pd.get_dummies(log.filter(like="customer_"), drop_first=True)
    product = log.filter(like="product_")
    bought = log["bought"]
    lists = log["list_id"].unique()
    training = log["list_id"].isin(np.random.default_rng(0).permutation(lists)[::2])

    models = ([customer], [customer, product], [customer, product, log[["rank"]]])
    for number, parts in enumerate(models, 1):
        columns = pd.concat(parts, axis=1)
        tree = DecisionTreeClassifier(max_depth=8, class_weight="balanced", random_state=0)
        tree.fit(columns[training], bought[training])
        area = roc_auc_score(bought[~training], tree.predict_proba(columns[~training])[:, 1])
        first = columns.columns[tree.tree_.feature[0]]
        print(f"Model {number}: AUC {area:.3f}, first split on {first}")

    columns = columns.assign(rank=np.log(log["rank"]), constant=1)
    fitted = sm.Logit(bought, columns.astype(float)).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": log["list_id"]}
    )
    print(f"Slope on ln rank: {fitted.params['rank']:.3f} ({fitted.bse['rank']:.3f})")


if __name__ == "__main__":
    main(sys.argv[1])
