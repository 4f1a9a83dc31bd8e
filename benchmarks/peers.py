"""Other packages' generators behind one interface: fit on one class's rows, and get a function that samples."""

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


def _ctdgan(rows: pd.DataFrame, seed: int) -> Sample:
    from artsyn.generators.ctd_gan import ctdGAN

    table, _, restore = _coded(rows)  # run on numeric tables only: its `fit` takes no categories
    model = ctdGAN(random_state=seed)
    model.fit(table.to_numpy(float), np.zeros(len(table), int))
    return lambda n: restore(model.sample(n, y=0))


PEERS: dict[str, Callable[[pd.DataFrame, int], Sample]] = {
    "CTGAN": lambda rows, seed: _sdv("CTGAN", rows, seed),
    "TVAE": lambda rows, seed: _sdv("TVAE", rows, seed),
    "ForestDiffusion": _forest_diffusion,
    "ctdGAN": _ctdgan,
}
