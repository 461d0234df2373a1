"""The method of "A WGAN-GP Approach for Data Imputation in Photovoltaic Power Prediction"."""

from .model import Wgan

__all__ = ["Wgan"]
