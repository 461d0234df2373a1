"""Training a predictor, and finding out on held-out stretches how far it can be trusted."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...core.errors import InputError
from ...core.task import Array, Task, cut
from ...learning.muon import muon
from ...learning.training import Objective, as_tensor, cosine, on_best_device, seeded, train
from ...learning.windows import Windows, counted, hidden_ends, step_size
from .modes import SynthesisMode, spread
from .predictor import LOOKAHEADS, Predictor

LEAST_INTERVALS = 20
_SHARES = np.linspace(0, 1, 21)
_CHECKED_VALUES = 16_384  # intervals in the windows of one validation
_CHECKED_ENDS = 4096  # windows whose ends stand for a finite look-ahead
_CHECKS = 20
_PATIENCE = 6  # checks without a gain, before a correction gives up
_PATIENT_PASSES = 25  # or as many passes over the examples, if that is longer


class Examples:
    """The examples, with all groups end to end and a window's gap around each."""

    def __init__(self, predictor: Predictor, task: Task, fine: Array) -> None:
        self.predictor, mode, self.window = predictor, predictor.mode, predictor.settings.window
        self.span = (-self.window, task.values.shape[1] + self.window)
        self.inputs = np.concatenate(mode.inputs(task, *self.span))
        self.baseline = {
            lookahead: self._end_to_end(mode.baseline(_with_lookahead(task, lookahead)))
            for lookahead in (None, 0)
        }
        present = ~np.isnan(self.inputs[:, : mode.channels]).any(1)
        self.truth = np.where(present[:, None, None], self._end_to_end(fine), np.nan)
        self.known = np.asarray(~np.isnan(self.truth).all((1, 2)))
        if self.known.sum() < LEAST_INTERVALS:
            raise InputError(
                f"`fine` covers {self.known.sum()} intervals, and 'unet' needs {LEAST_INTERVALS} "
                "at least. Give a longer sample, or use 'auto', which needs none."
            )
        # Large and small series weigh the same.
        if mode.corrects:
            size = step_size(task.values)
        else:
            size = spread(fine.reshape(len(fine), -1))[:, None]
        self.size = self._end_to_end(np.broadcast_to(size[:, None], (*fine.shape[:2], 1)))

    def _end_to_end(self, fine: Array) -> Array:
        return np.concatenate(self.predictor.mode.grouped(cut(fine, *self.span)))

    def stretches(self) -> Array:
        """The number of the stretch that each interval lies in. Groups share their stretches."""
        length = self.span[1] - self.span[0]
        known = self.known.reshape(-1, length).any(0)
        times = np.flatnonzero(known)
        numbers = (known.cumsum() - 1) // np.clip(len(times) // 20, 1, 48)
        # Within a recording, a level can be learnt by heart, which says nothing about the next.
        recordings = np.r_[0, np.diff(times) >= self.window].cumsum()
        if isinstance(self.predictor.mode, SynthesisMode) and recordings[-1] >= 4:
            numbers[times] = recordings
        return np.tile(numbers, len(self.known) // length)

    def errors(self, positions: Array, counts: Array, hidden: Array | None = None) -> Tensor:
        """Each output's share of the mean error in these windows, over the intervals that count."""
        mode = self.predictor.mode
        windows, scored = self.inputs[positions], counts[positions]
        if hidden is not None:
            windows[hidden, : mode.channels] = np.nan
            scored &= ~hidden
        view, size = mode.view(windows), self.size[positions]
        start = np.asarray(view.level)[..., None]
        if mode.corrects:  # the last known interval gets the baseline that has no look-ahead
            last = np.isnan(np.diff(windows[..., 0], append=np.nan))[..., None, None]
            start = np.where(last, self.baseline[0][positions], self.baseline[None][positions])
        wanted, unit = (self.truth[positions] - start) / size, view.unit[..., None] / size
        used = ~np.isnan(wanted + unit) & scored[..., None, None]
        answer = self.predictor.forward(view.features)
        errors = answer * as_tensor(np.where(used, unit, 0)) - as_tensor(np.where(used, wanted, 0))
        return (errors.abs() ** mode.power).sum((0, 1, 3)) / max(used.sum(), 1)

    def checked(self, windows: Windows, counts: Array) -> Array:
        """The same in an even sample of the `windows`."""
        batches = self._batches(windows.spread(max(_CHECKED_VALUES // self.window, 1)))
        errors = [self.errors(each, counts).cpu().numpy() for each in batches]
        return np.average(errors, 0, [counts[each].sum() for each in batches])

    def _batches(self, positions: Array) -> list[Array]:
        size = self.predictor.batch
        return [positions[at : at + size] for at in range(0, len(positions), size)]

    def trust(self, held_out: Array, stretches: Array, lookahead: int | None) -> Array:
        """For each output, the share of the network's answer whose gain is surest."""
        predictor, window = self.predictor, self.window
        rows = np.flatnonzero(held_out)
        if lookahead is None:  # the middle halves of windows, side by side
            starts = np.unique(rows // (window // 2) * (window // 2)) - window // 4
            places, most = np.arange(window // 2) + window // 4, 8 * _CHECKED_VALUES // window
        else:
            places = np.array([window - 1 - lookahead])
            most = min(_CHECKED_ENDS, 8 * _CHECKED_VALUES // window)
            starts = rows - places[0]
        positions = Windows(starts, window).spread(most)
        batches = self._batches(positions)
        answers = np.concatenate(
            [predictor.answer(self.inputs[each])[:, places] for each in batches]
        )
        rows = positions[:, places]
        answers, rows = answers[held_out[rows]], rows[held_out[rows]]
        baseline = self.baseline[0 if lookahead == 0 else None][rows]
        change = np.nan_to_num(answers - (0 if predictor.mode.corrects else baseline))
        missed, change = (baseline - self.truth[rows]) / self.size[rows], change / self.size[rows]
        numbers = np.unique(stretches[rows], return_inverse=True)[1]
        losses = np.zeros((numbers.max() + 1, len(_SHARES), predictor.mode.outputs))
        for i, share in enumerate(_SHARES):
            errors = np.nansum(np.abs(missed + share * change) ** predictor.mode.power, -1)
            np.add.at(losses[:, i], numbers, errors)
        gains = losses[:, :1] - losses
        doubt = gains.std(0) / np.sqrt(max(len(gains) - 1, 1))
        return _SHARES[(gains.mean(0) - doubt).argmax(0)]


def train_predictor(predictor: Predictor, task: Task, fine: Array, seed: int) -> None:
    """Train `predictor` on `fine` (series or outputs, intervals, factor), and set its trust."""
    settings, examples = predictor.settings, Examples(predictor, task, fine)
    window, stretches = settings.window, examples.stretches()
    by_stretch = settings.split == "stretches"
    if by_stretch:
        held_out = examples.known & (stretches % 5 == 2)
        trained_on = examples.known & ~held_out
        training, validation = (_covering(each, window) for each in (trained_on, held_out))
    else:
        held_out = trained_on = examples.known
        training, validation = _at_random(examples.known, window, seed)
    predictor.held_out = Windows(validation.starts - window, window)
    passes = (settings.steps or 1) * settings.batch * window / trained_on.sum()
    patience = max(_PATIENCE, round(_CHECKS * _PATIENT_PASSES / passes))
    synthesises = isinstance(predictor.mode, SynthesisMode)
    weights = np.ones(predictor.mode.outputs)

    def loss() -> Tensor:
        hidden = hidden_ends(settings.batch, window, 0.15) if by_stretch else None
        errors = examples.errors(training.draw(settings.batch), trained_on, hidden)
        return errors @ as_tensor(weights)

    def validate() -> float:
        errors = examples.checked(validation, held_out)
        if by_stretch and synthesises:
            # A channel that the inputs do not tell is learnt by heart, which spoils the others.
            general = np.minimum(
                (examples.checked(training, trained_on) + 1e-9) / (errors + 1e-9), 1
            )
            weights[:] = np.sqrt(weights) * (general / general.max()) ** 2
        return float(errors.sum())

    with seeded(seed), torch.enable_grad(), on_best_device(predictor.network):
        predictor.curves = train(
            predictor.network,
            [Objective("training", loss, _optimiser(predictor), clip_norm=1)],
            settings.steps,
            validate,
            checks=_CHECKS,
            schedule=held_then_lowered if settings.literal else cosine,
            patience=patience if by_stretch and predictor.mode.corrects else None,
            description="Training unet",
            # Windows that overlap the training ones can choose no check, nor can a mean over
            # channels of which some cannot be learnt.
            chosen=None if by_stretch and not synthesises else torch.nn.Identity(),
        )
    if settings.steps and by_stretch:
        predictor.trust[:] = [examples.trust(held_out, stretches, each) for each in LOOKAHEADS]
    elif settings.steps:  # nothing is held out to test it on
        predictor.trust[:] = 1


def held_then_lowered(step: int, steps: int) -> float:
    """The paper's share of the learning rate: all of it, then less and less in the last quarter."""
    return min(1.0, 4 * (1 - step / steps))


def _optimiser(predictor: Predictor) -> torch.optim.Optimizer:
    """The paper's Adam, or Muon, which gets as far in a fraction of the steps."""
    network, rate = predictor.network, predictor.settings.learning_rate
    if predictor.settings.literal:
        return torch.optim.Adam(network.parameters(), rate, fused=True)
    inner = (m for m in network.backbone.modules() if m is not network.backbone.out)
    return muon(network, inner, rate)


def _with_lookahead(task: Task, lookahead: int | None) -> Task:
    return replace(task, lookahead=lookahead, memo={})


def _covering(flags: Array, window: int) -> Windows:
    """The windows that are at least half as full of these intervals as the fullest."""
    counts = counted(flags, window)
    return Windows(np.flatnonzero(2 * counts >= counts.max()), window)


def _at_random(known: Array, window: int, seed: int) -> tuple[Windows, Windows]:
    """The paper's split: of all whole windows, a random fifth is held out."""
    starts = np.random.default_rng(seed).permutation(np.flatnonzero(counted(~known, window) == 0))
    if len(starts) < 5:
        raise InputError(
            f'split="windows" needs more than {window + 3} intervals of `fine` in a row. '
            "Give a longer sample, or a shorter window."
        )
    held_out, training = np.split(starts, [len(starts) // 5])
    return Windows(training, window), Windows(np.sort(held_out), window)
