"""Other generators behind one interface: fit on a table, and get a function that samples frauds.

Each works on a matrix of numbers and category codes. All get the same help with what they cannot do themselves:
missing values are flagged and filled, and generated numbers are kept to the real range and, if whole, rounded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

Sample = Callable[[int], pd.DataFrame]
Draw = Callable[[int], np.ndarray]

CART_LEAF_SIZE = 5  # the default of synthpop, the R package that made the method known
SMOTE_NEIGHBOURS = 5
EPOCH = pd.Timestamp(0)
SECOND = pd.Timedelta(seconds=1)


def is_category(column: pd.Series) -> bool:
    """Whether `column` holds anything but numbers and dates."""
    return column.dtype.kind not in "iufM"


def as_floats(column: pd.Series) -> np.ndarray:
    """Numbers as they are, dates as seconds, and categories as codes in sorted order."""
    if is_category(column):
        return pd.factorize(column, sort=True, use_na_sentinel=False)[0].astype(float)
    if column.dtype.kind == "M":
        column = (column - EPOCH) / SECOND
    return column.to_numpy(float, na_value=np.nan)


@dataclass
class Coded:
    """A table as a matrix with no missing values, and the way back."""

    rows: pd.DataFrame
    matrix: np.ndarray  # a column for each of the table's, then a flag for each that has missing values
    categories: list[int]  # the positions in `matrix` of codes and flags
    flags: dict[int, int]  # the position of each such column's flag

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Coded":
        columns = [as_floats(column) for _, column in rows.items()]
        categories = [i for i, (_, column) in enumerate(rows.items()) if is_category(column)]
        flags = {}
        for i in range(rows.shape[1]):
            missing = np.isnan(columns[i])
            if missing.any():
                flags[i] = len(columns)
                columns[i] = np.where(missing, np.nanmedian(columns[i]), columns[i])
                columns.append(missing.astype(float))
        return cls(rows, np.column_stack(columns), [*categories, *flags.values()], flags)

    def restore(self, generated: np.ndarray) -> pd.DataFrame:
        """Generated rows of the matrix, as rows of the table."""
        generated = np.clip(generated, self.matrix.min(axis=0), self.matrix.max(axis=0))
        is_whole = (self.matrix % 1 == 0).all(axis=0)
        generated = np.where(is_whole, generated.round(), generated)
        columns = {}
        for i, (name, real) in enumerate(self.rows.items()):
            if is_category(real):
                _, first_rows = np.unique(self.matrix[:, i], return_index=True)
                column = real.iloc[first_rows[generated[:, i].astype(int)]].reset_index(drop=True)
            elif real.dtype.kind == "M":
                column = pd.Series(pd.to_datetime(generated[:, i], unit="s"))
            else:
                column = pd.Series(generated[:, i])
            columns[name] = column.mask(generated[:, self.flags[i]] == 1) if i in self.flags else column
        return pd.DataFrame(columns)


def _ctgan(matrix: np.ndarray, categories: list[int], seed: int) -> Draw:
    """CTGAN (Xu et al., 2019), from the authors' package, with its defaults."""
    from ctgan import CTGAN

    table = pd.DataFrame(matrix).rename(columns=str)
    model = CTGAN()
    model.set_random_state(seed)
    model.fit(table, table.columns[categories].tolist())
    return lambda n: model.sample(n).to_numpy(float)


def _arf(matrix: np.ndarray, categories: list[int], seed: int) -> Draw:
    """Adversarial random forests (Watson et al., 2023), from the authors' Python package."""
    from arfpy.arf import arf

    table = pd.DataFrame(matrix).rename(columns=str)
    table = table.astype(dict.fromkeys(table.columns[categories], "category"))
    np.random.seed(seed)  # noqa: NPY002, since arfpy draws from the global generator
    with patch.object(np, "in1d", np.isin, create=True):  # arfpy calls a function that NumPy has since renamed
        model = arf(table, verbose=False)
    model.forde()
    if not model.params.empty:  # arfpy cannot sample a leaf whose values are all equal
        model.params["sd"] = model.params["sd"].fillna(0).clip(lower=1e-9)
    return lambda n: model.forge(n).to_numpy(float)


def _draw_from_leaves(real_leaves: np.ndarray, new_leaves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each new row, the position of a random real row in the same leaf."""
    order = np.argsort(real_leaves)
    starts = np.searchsorted(real_leaves[order], new_leaves, "left")
    ends = np.searchsorted(real_leaves[order], new_leaves, "right")
    return order[rng.integers(starts, ends)]


def _sequential_cart(matrix: np.ndarray, categories: list[int], seed: int) -> Draw:
    """One tree predicts each column from those before it, and a real value is drawn from the leaf (Reiter, 2005)."""
    rng = np.random.default_rng(seed)
    trees = {}
    for i in range(1, matrix.shape[1]):
        kind = DecisionTreeClassifier if i in categories else DecisionTreeRegressor
        trees[i] = kind(min_samples_leaf=CART_LEAF_SIZE, random_state=seed).fit(matrix[:, :i], matrix[:, i])

    def draw(n: int) -> np.ndarray:
        new = np.empty((n, matrix.shape[1]))
        new[:, 0] = rng.choice(matrix[:, 0], n)
        for i, tree in trees.items():
            new[:, i] = matrix[_draw_from_leaves(tree.apply(matrix[:, :i]), tree.apply(new[:, :i]), rng), i]
        return new

    return draw


def _smote(matrix: np.ndarray, categories: list[int], seed: int) -> Draw:
    """SMOTE on standardised numbers. A new row keeps the categories of the row that it starts from."""
    rng = np.random.default_rng(seed)
    numbers = np.delete(matrix, categories, axis=1)
    spread = numbers.std(axis=0)
    search = NearestNeighbors(n_neighbors=SMOTE_NEIGHBOURS).fit(numbers / np.where(spread > 0, spread, 1))
    neighbours = search.kneighbors(return_distance=False)

    def draw(n: int) -> np.ndarray:
        starts = rng.integers(len(matrix), size=n)
        ends = neighbours[starts, rng.integers(SMOTE_NEIGHBOURS, size=n)]
        steps = rng.random((n, 1)) * (matrix[ends] - matrix[starts])
        steps[:, categories] = 0
        return matrix[starts] + steps

    return draw


def _fit(method: Callable[[np.ndarray, list[int], int], Draw], X: pd.DataFrame, y: np.ndarray, seed: int) -> Sample:
    coded = Coded.of(X[np.asarray(y) == 1])
    draw = method(coded.matrix, coded.categories, seed)
    return lambda n: coded.restore(draw(n))


PEERS: dict[str, Callable[[pd.DataFrame, np.ndarray, int], Sample]] = {
    "sequential CART": partial(_fit, _sequential_cart),
    "SMOTE": partial(_fit, _smote),
    "ARF": partial(_fit, _arf),
    "CTGAN": partial(_fit, _ctgan),
}
