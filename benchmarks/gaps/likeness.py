"""The paper's two checks of whether filled data looks real: DCT spectra and t-SNE."""

import numpy as np
import pandas as pd
from scipy.fft import dct
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

LOWEST = 5  # components, as in the paper's figure 2
DAY_STEPS = 96


def spectra(fills: dict[str, pd.Series]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table that compares each fill's amplitudes with those of "truth", and the amplitudes."""
    amplitudes = pd.DataFrame(
        {n: np.abs(dct(f.to_numpy(), norm="ortho")) for n, f in fills.items()}
    )
    misses = amplitudes.sub(amplitudes.truth, axis=0) ** 2
    table = amplitudes[:LOWEST].T.add_prefix("amplitude_")
    for name, band in {"lowest": slice(LOWEST), "all": slice(None)}.items():
        share = misses[band].sum() / (amplitudes.truth[band] ** 2).sum()
        table[f"error_{name}_percent"] = 100 * np.sqrt(share)
    return table.reset_index(names="fill"), amplitudes


def embed(
    truth: pd.Series, fills: dict[str, pd.Series], hidden: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """t-SNE of the wholly hidden days, true and filled: how well they mix, and the points.

    `own_kind` is the share of days whose nearest neighbour is of their own kind: 0.5 if the two
    kinds mix, 1 if they lie apart.
    """
    whole = len(truth) // DAY_STEPS * DAY_STEPS
    days = hidden.to_numpy()[:whole].reshape(-1, DAY_STEPS).all(1)
    real = np.repeat([True, False], days.sum())
    shares, points = {}, []
    for name, fill in fills.items():
        both = [each.to_numpy()[:whole].reshape(-1, DAY_STEPS)[days] for each in (truth, fill)]
        places = TSNE(perplexity=min(30, days.sum() / 2), random_state=0).fit_transform(
            np.vstack(both)
        )
        nearest = NearestNeighbors(n_neighbors=1).fit(places).kneighbors()[1][:, 0]
        shares[name] = (real[nearest] == real).mean()
        points.append(pd.DataFrame(places, columns=["x", "y"]).assign(fill=name, real=real))
    table = pd.Series(shares, name="own_kind").rename_axis("fill").reset_index()
    return table.assign(days=days.sum()), pd.concat(points)
