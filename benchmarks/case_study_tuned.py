"""The case study tuned for speed: Polars, one-tree LightGBM models and a glum logit.

python -m benchmarks.case_study_tuned LOG [--lean]

With --lean the logit holds no attribute fixed, like the regression that decides in `yang2005`.
"""

import sys

import lightgbm
import numpy as np
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn.metrics import roc_auc_score

TREE = {
    "objective": "binary",
    "is_unbalance": True,
    "max_depth": 8,
    "num_leaves": 256,
    "force_row_wise": True,
    "verbose": -1,
}


def main(path: str, lean: bool) -> None:
    log = pl.read_parquet(path) if path.endswith(".parquet") else pl.read_csv(path)
    text = [name for name, kind in log.schema.items() if kind == pl.String]
    log = log.with_columns(pl.col(n).cast(pl.Enum(log[n].unique().sort())) for n in text)
    customer = [name for name in log.columns if name.startswith("customer_")]
    product = [name for name in log.columns if name.startswith("product_")]
    bought = log["bought"].to_numpy()
    training = (log["list_id"].hash() % 2 == 0).to_numpy()

    # The columns are binned once, and each model is confined to its own.
    names = [*customer, *product, "rank"]
    columns = log.select(pl.col(names).to_physical().cast(pl.Float32))
    learned = lightgbm.Dataset(
        columns.filter(training).to_numpy(),
        bought[training],
        feature_name=names,
        categorical_feature=text,
        params={"verbose": -1},
    )
    held_out = columns.filter(~training).to_numpy(order="c")
    for number, width in enumerate((len(customer), len(names) - 1, len(names)), 1):
        confined = {**TREE, "interaction_constraints": [list(range(width))]}
        tree = lightgbm.train(confined, learned, num_boost_round=1)
        area = roc_auc_score(bought[~training], tree.predict(held_out))
        first = names[tree.dump_model()["tree_info"][0]["tree_structure"]["split_feature"]]
        print(f"Model {number}: AUC {area:.3f}, first split on {first}")
    del columns, learned, held_out

    terms = log.select(pl.col("rank").log(), *([] if lean else [*customer, *product]))
    fitted = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True).fit(
        terms.to_pandas(), bought, clusters=log["list_id"].to_numpy(), store_covariance_matrix=True
    )
    error = np.sqrt(fitted.covariance_matrix_[1, 1])
    print(f"Slope on ln rank: {fitted.coef_[0]:.3f} ({error:.3f})")


if __name__ == "__main__":
    main(sys.argv[1], "--lean" in sys.argv)
