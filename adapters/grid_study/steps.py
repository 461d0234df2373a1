"""From a grid's profiles, the coarse ones that the study knows, and the truth if there is one."""

import pandas as pd

from finestep.resamplers import InputError, downsample

from .options import Options, Tell, duration, in_words, steps_in

MOST_VALUES = 120_000_000  # of one draw: a year by the minute of 225 profiles
FEWEST_INTERVALS = 3


def coarse_and_truth(
    profiles: pd.DataFrame, options: Options, tell: Tell
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Both over the same whole coarse intervals. The truth is at the step `to`."""
    own, fine = pd.Timedelta(profiles.index.freq), duration(options.to, "`to`")
    if options.coarse is not None:
        step = duration(options.coarse, "`coarse`")
    elif own <= fine:
        step = pd.Timedelta("1h")
    else:
        step = duration(own, "The profiles' step")
    factor, has_truth = steps_in(step, fine), own < step
    if (has_truth or options.coarse is not None) and (own > fine or fine % own):
        raise InputError(
            f"Profiles at {in_words(own)} hold no truth at {in_words(fine)}. Leave `coarse` out, "
            "or give `to` as a multiple of their step."
        )

    coarse = downsample(profiles, step).dropna().asfreq(step) if has_truth else profiles
    if len(coarse) < FEWEST_INTERVALS:
        raise InputError(
            f"The profiles cover {len(coarse)} whole steps of {in_words(step)}, and a draw needs "
            f"{FEWEST_INTERVALS}. Give a longer span."
        )
    if coarse.size * factor > MOST_VALUES:
        raise InputError(
            f"A draw would have {coarse.size * factor:,} values, and the limit is "
            f"{MOST_VALUES:,}. Give a coarser `to`, or a shorter span."
        )
    if not has_truth:
        return coarse, None
    if options.coarse is None:
        tell(f"The profiles are at {in_words(own)} already, so they serve as the truth for 1h.")
    truth = profiles if own == fine else downsample(profiles, fine)
    return coarse, truth.loc[coarse.index[0] :].iloc[: len(coarse) * factor]
