"""Other packages' generators behind one interface: fit on a table, and get a function that samples frauds."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gan_fraud.features import is_category

Sample = Callable[[int], pd.DataFrame]


def _coded(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[int], Callable[[np.ndarray], pd.DataFrame]]:
    """A table of numbers and categories as numbers and codes, the categories' positions, and the way back."""
    categories = np.flatnonzero(is_category(rows)).tolist()
    columns = {str(i): c.cat.codes if i in categories else c.astype(float) for i, (_, c) in enumerate(rows.items())}

    def restore(matrix: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(np.asarray(matrix, float), columns=rows.columns)
        for name in rows.columns[categories]:
            table[name] = pd.Categorical.from_codes(table[name].round().astype(int), dtype=rows[name].dtype)
        return table

    return pd.DataFrame(columns).reset_index(drop=True), categories, restore


def _sdv(name: str, rows: pd.DataFrame, seed: int) -> Sample:
    import ctgan

    table, categories, restore = _coded(rows)
    model = getattr(ctgan, name)()
    model.set_random_state(seed)
    model.fit(table, table.columns[categories].tolist())
    return lambda n: restore(model.sample(n))


def _forest_diffusion(rows: pd.DataFrame, seed: int) -> Sample:
    from ForestDiffusion import ForestDiffusionModel

    table, categories, restore = _coded(rows)
    model = ForestDiffusionModel(table.to_numpy(float), cat_indexes=categories, n_jobs=1, seed=seed)
    return lambda n: restore(model.generate(batch_size=n))


def _ctdgan(X: pd.DataFrame, y: np.ndarray, seed: int) -> Sample:
    """ctdGAN needs both classes, so it gets as many legitimate rows as frauds. Its `fit` takes only numbers."""
    from artsyn.generators.ctd_gan import ctdGAN

    rows = np.r_[np.flatnonzero(y), np.flatnonzero(y == 0)[: y.sum()]]
    table, _, restore = _coded(X.iloc[rows])
    model = ctdGAN(random_state=seed)
    model.fit(table.to_numpy(float), y[rows])
    return lambda n: restore(model.sample(n, y=1))


PEERS: dict[str, Callable[[pd.DataFrame, np.ndarray, int], Sample]] = {
    "CTGAN": lambda X, y, seed: _sdv("CTGAN", X[y == 1], seed),
    "TVAE": lambda X, y, seed: _sdv("TVAE", X[y == 1], seed),
    "ForestDiffusion": lambda X, y, seed: _forest_diffusion(X[y == 1], seed),
    "ctdGAN": _ctdgan,
}
