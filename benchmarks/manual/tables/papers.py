"""The tables of docs/papers.md and docs/unet-results.md."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown

from .table import Table

_SIGNIFICANT = 0.05
# By the manual's name: the CSV's.
_NETWORKS = {
    "unet": "unet",
    "U-Net": "U-Net",
    "U-Net with self-attention": "U-Net with SA",
    "UNETR": "UNETR",
    "UNETR++": "UNETR++",
}


def _read(results: Path, name: str, *keys: str) -> pd.DataFrame:
    return pd.read_csv(results / f"{name}.csv").set_index(list(keys)).sort_index()


def _markdown(figures: pd.DataFrame, corner: str, pattern: str = "{:.3f}") -> str:
    """With the index as the first column, under the heading corner."""
    cells = figures.map(pattern.format, na_action="ignore").fillna("")
    return as_markdown(cells.rename_axis(corner).reset_index())


def _renamed(figures: pd.DataFrame, rows: Mapping[str, str]) -> pd.DataFrame:
    return figures.loc[list(rows.values())].set_axis(list(rows))


def table1(results: Path) -> str:
    test = _read(results, "gat1", "split", "method", "data").loc["test"]
    ours, published = (
        test[column].unstack() / test[column]["Linear"] for column in ("rmse", "published_rmse")
    )
    methods = {
        **{f"S_C after phase {phase}": f"S_C, phase {phase}" for phase in (1, 2, 3)},
        "csdi, the mean of 8 draws": "CSDI",
        "the default gat": "gat",
        "auto": "auto",
    }
    quoted = {"published: S_C after phase 3": "S_C, phase 3", "published: CSDI": "CSDI"}
    figures = pd.concat([_renamed(published, quoted), _renamed(ours, methods)])
    return _markdown(figures, "test RMSE over linear's", "{:.2f}")


def table2(results: Path) -> str:
    means = _read(results, "gat2_means", "method", "split")
    rows = {
        "published: Gaussian process": means.published_rmse["Gauss"],
        "published: S_C": means.published_rmse["S_C"],
        "linear interpolation": means.rmse["Linear"],
        "the paper's recipe, S_C": means.rmse["S_C"],
        "the paper's recipe, guarded": means.rmse["S_C, guarded"],
        "the default gat": means.rmse["gat"],
        "auto": means.rmse["auto"],
    }
    headings = {"train": "training days", "test": "test days"}
    return _markdown(pd.DataFrame(rows).T[list(headings)].rename(columns=headings), "mean RMSE")


def table2_by_profile(results: Path) -> str:
    test = _read(results, "gat2", "split", "method", "data").loc["test"]
    columns = {
        "published S_C": test.published_rmse["S_C"],
        "linear": test.rmse["Linear"],
        "the paper's recipe, S_C": test.rmse["S_C"],
        "the default gat": test.rmse["gat"],
    }
    return _markdown(pd.DataFrame(columns), "test RMSE")


def table4(results: Path) -> str:
    errors = _read(results, "gat4", "method", "data").rmse.unstack()
    rows = {"LSTM": "LSTM", "TCN": "TCN", "transformer": "TF"}
    rows |= {"linear interpolation": "Linear", "spline": "spline"}
    return _markdown(_renamed(errors, rows), "RMSE")


def significance(results: Path) -> str:
    rows = {}
    for name, title in {"gat5": "between phases", "gat6": "between methods"}.items():
        found = pd.read_csv(results / f"{name}.csv").query(f"published_p < {_SIGNIFICANT}")
        same_sign = found.difference * found.published_difference > 0
        rows[title] = {"significant in the paper": len(found), "same sign here": same_sign.sum()}
    return _markdown(pd.DataFrame(rows).T, "differences", "{}")


def parts(results: Path) -> str:
    ratios = _read(results, "gat_parts", "method", "family").over_untrained.unstack()
    figures = pd.DataFrame({"mean": ratios.pop("all"), "worst family": ratios.max(axis=1)})
    rows = {
        "the default": "default",
        "fade_in_noise=False": "no fade in noise",
        "phases=1": "phase 1 only",
        'output="free"': "free output",
        'attention="SELF"': "attention SELF",
        'attention="CONV"': "attention CONV",
    }
    return _markdown(_renamed(figures, rows), "RMSE over the untrained model's")


def csdi(results: Path) -> str:
    scores = pd.read_csv(results / "csdi.csv", index_col=["method", "family"]).map("{:.2f}".format)
    headings = {
        "crps_over_hold_mae": "CRPS over holding's MAE",
        "detail_over_true": "a draw's detail over the true",
        "mean_of_draws_rmse_over_linear": "RMSE of the mean of 8 draws over linear's",
    }
    both = scores.loc["csdi"] + " (" + scores.loc["realistic"] + ")"
    return _markdown(both.rename(columns=headings), "family", "{}")


def csdi_together(results: Path) -> str:
    ratios = pd.read_csv(results / "csdi_together.csv").detail_over_true
    cells = {
        "series": f"{len(ratios)}",
        "lowest detail over the true": f"{ratios.min():.2f}",
        "highest": f"{ratios.max():.2f}",
        "series within 10 % of the true": f"{ratios.between(0.9, 1.1).sum()}",
    }
    return as_markdown(pd.DataFrame([cells]))


def converter(results: Path) -> str:
    scores = _read(results, "converter", "method", "protocol")
    rows = _NETWORKS | {
        "ridge regression": "ridge",
        "linear interpolation": "linear",
        "cubic interpolation": "cubic",
        "Fourier interpolation": "Fourier",
        "coprime sampling": "coprime sampling",
    }
    headings = {
        "as published": "published",
        "paper, 36x": "the paper's test",
        "unseen loads, 36x": "unseen loads",
        "unseen loads, free ADC, 36x": "free-running ADC",
        "paper, 6x": "the paper's test, 30 points",
        "unseen loads, 6x": "unseen loads, 30 points",
    }
    figures = _renamed(scores.mae_percent.unstack(), rows)
    figures.loc["unet at its worst load"] = scores.worst_mae_percent["unet"]
    return _markdown(figures[list(headings)].rename(columns=headings), "MAE, %")


def vehicle(results: Path) -> str:
    scores = _read(results, "vehicle", "protocol", "method")
    held_out = scores.loc["trips held out"]
    columns = {
        "published": scores.mae_percent["as published"],
        "the paper's split": scores.mae_percent["paper's split"],
        "trips held out": held_out.mae_percent,
        "p against unet": held_out.p_mae,
        "charge": held_out.mae_percent_soc_pct,
        "voltage": held_out.mae_percent_battery_v,
        "torque": held_out.mae_percent_torque_nm,
        "acceleration": held_out.mae_percent_acceleration_ms2,
    }
    rows = _NETWORKS | {"ridge regression": "ridge", "TS-p2pGAN": "TS-p2pGAN"}
    return _markdown(_renamed(pd.DataFrame(columns), rows), "MAE, %")


def parameters(results: Path) -> str:
    headings = {"published_parameters": "the paper's Table 7", "paper_parameters": "here"}
    counts = _read(results, "converter_sizes", "case")[list(headings)].rename(columns=headings)
    return _markdown(_renamed(counts, _NETWORKS), "parameters", "{:,.0f}")


TABLES: dict[str, Callable[[Path], str]] = {
    "gat1": table1,
    "gat2": table2,
    "gat2-profiles": table2_by_profile,
    "gat3": Table(
        "gat3.csv",
        "span == 'four weeks' and method != 'gat, untrained'",
        {
            "method": "{method}",
            "RMSE of the battery's power, kW": "{rmse_kw:.2f}",
            "over linear's": "{rmse_over_linear:.2f}",
            "published, over its Gauss": "{published_over_gauss:.2f}",
        },
    ),
    "gat4": table4,
    "gat-significance": significance,
    "gat-default": Table(
        "gat_default.csv",
        "method == 'default'",
        {
            "family": "{family}",
            "RMSE over linear's": "{rmse_over_linear:.3f}",
            "over the untrained model's": "{over_untrained:.3f}",
        },
    ),
    "gat-parts": parts,
    "gat-recipe": Table(
        "gat_recipe.csv",
        "method == method",
        {"the paper's recipe": "{method}", "RMSE over linear's": "{all:.3f}"},
    ),
    "gat-time": Table(
        "gat_time.csv",
        "method == method",
        {
            "network": "{method}",
            "seconds on one core": "{seconds:.0f}",
            "validation loss": "{validation_loss:.2f}",
        },
    ),
    "csdi": csdi,
    "csdi-together": csdi_together,
    "converter": converter,
    "vehicle": vehicle,
    "unet-parameters": parameters,
    "unet-speed": Table(
        "converter_sizes.csv",
        "speedup == speedup",
        {
            "job": "{case}",
            "the default's parameters": "{default_parameters:,.0f}",
            "the default, s": "{default_seconds:.3f}",
            "the paper's size, s": "{paper_seconds:.1f}",
            "ratio": "{speedup:.0f}",
        },
    ),
}
