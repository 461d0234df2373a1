"""Training a part, and finding out on held-out stretches how far it can be trusted."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..learning.muon import Muon
from ..learning.training import Objective, adam, as_tensor, on_best_device, seeded, train
from ..learning.windows import Windows, counted, ragged, step_size
from ..task import Array, Task, cut
from .jobs import Synthesis
from .part import SIGHTS, Part

LEAST_INTERVALS = 20
_SHARES = np.linspace(0, 1, 21)
_CHECKED_VALUES = 16_384  # intervals in the windows of one validation
_CHECKED_ENDS = 4096  # windows whose ends stand for a finite look-ahead
_CHECKS = 20
_PATIENCE = 6  # checks without a gain, before a correction gives up
_PATIENT_PASSES = 25  # or as many passes over the examples, if that is longer


class Course:
    """The examples, with all groups end to end and a window's gap around each."""

    def __init__(self, part: Part, task: Task, fine: Array) -> None:
        self.part, job, self.window = part, part.job, part.settings.window
        self.span = (-self.window, task.values.shape[1] + self.window)
        self.inputs = np.concatenate(job.inputs(task, *self.span))
        self.safe = {sight: self._laid(job.safe(_seeing(task, sight))) for sight in (None, 0)}
        present = ~np.isnan(self.inputs[:, : job.channels]).any(1)
        self.truth = np.where(present[:, None, None], self._laid(fine), np.nan)
        self.known = np.asarray(~np.isnan(self.truth).all((1, 2)))
        if self.known.sum() < LEAST_INTERVALS:
            raise InputError(
                f"`fine` covers {self.known.sum()} intervals, and 'unet' needs {LEAST_INTERVALS} "
                "at least. Give a longer sample, or use 'auto', which needs none."
            )
        # Large and small series weigh the same.
        size = step_size(task.values) if job.corrects else _spread(fine)
        self.size = self._laid(np.broadcast_to(size[:, None], (*fine.shape[:2], 1)))

    def _laid(self, fine: Array) -> Array:
        return np.concatenate(self.part.job.grouped(cut(fine, *self.span)))

    def stretches(self) -> Array:
        """The number of the stretch that each interval lies in. Groups share their stretches."""
        length = self.span[1] - self.span[0]
        known = self.known.reshape(-1, length).any(0)
        times = np.flatnonzero(known)
        numbers = (known.cumsum() - 1) // np.clip(len(times) // 20, 1, 48)
        # Within a recording, a level can be learnt by heart, which says nothing about the next.
        recordings = np.r_[0, np.diff(times) >= self.window].cumsum()
        if isinstance(self.part.job, Synthesis) and recordings[-1] >= 4:
            numbers[times] = recordings
        return np.tile(numbers, len(self.known) // length)

    def errors(self, positions: Array, counts: Array, cuts: Array | float = 0.0) -> Tensor:
        """Each output's part of the mean error in these windows, over the intervals that count."""
        job = self.part.job
        windows = self.inputs[positions]
        windows[..., : job.channels] += np.asarray(cuts)[..., None]
        view, size = job.view(windows), self.size[positions]
        start = np.asarray(view.level)[..., None]
        if job.corrects:  # where sight ends, the safe answer is the one with no look-ahead
            last = np.isnan(np.diff(windows[..., 0], append=np.nan))[..., None, None]
            start = np.where(last, self.safe[0][positions], self.safe[None][positions])
        wanted, unit = (self.truth[positions] - start) / size, view.unit[..., None] / size
        used = ~np.isnan(wanted + unit) & (counts[positions] & ~np.isnan(cuts))[..., None, None]
        answer = self.part.forward(view.features)
        errors = answer * as_tensor(np.where(used, unit, 0)) - as_tensor(np.where(used, wanted, 0))
        return (errors.abs() ** job.power).sum((0, 1, 3)) / max(used.sum(), 1)

    def checked(self, windows: Windows, counts: Array) -> Array:
        """The same in an even sample of the `windows`."""
        batches = self._batches(windows.spread(max(_CHECKED_VALUES // self.window, 1)))
        errors = [self.errors(each, counts).cpu().numpy() for each in batches]
        return np.average(errors, 0, [counts[each].sum() for each in batches])

    def _batches(self, positions: Array) -> list[Array]:
        return np.split(positions, range(self.part.batch, len(positions), self.part.batch))

    def trust(self, held_out: Array, stretches: Array, sight: int | None) -> Array:
        """For each output, the share of the network's answer whose gain is surest."""
        part, window = self.part, self.window
        rows = np.flatnonzero(held_out)
        if sight is None:  # the middle halves of windows, side by side
            starts = np.unique(rows // (window // 2) * (window // 2)) - window // 4
            places, most = np.arange(window // 2) + window // 4, 8 * _CHECKED_VALUES // window
        else:
            places = np.array([window - 1 - sight])
            most = min(_CHECKED_ENDS, 8 * _CHECKED_VALUES // window)
            starts = rows - places[0]
        positions = Windows(starts, window).spread(most)
        batches = self._batches(positions)
        answers = np.concatenate([part.answer(self.inputs[each])[:, places] for each in batches])
        rows = positions[:, places]
        answers, rows = answers[held_out[rows]], rows[held_out[rows]]
        safe = self.safe[0 if sight == 0 else None][rows]
        change = np.nan_to_num(answers - (0 if part.job.corrects else safe))
        missed, change = (safe - self.truth[rows]) / self.size[rows], change / self.size[rows]
        numbers = np.unique(stretches[rows], return_inverse=True)[1]
        losses = np.zeros((numbers.max() + 1, len(_SHARES), part.job.outputs))
        for i, share in enumerate(_SHARES):
            errors = np.nansum(np.abs(missed + share * change) ** part.job.power, -1)
            np.add.at(losses[:, i], numbers, errors)
        gains = losses[:, :1] - losses
        doubt = gains.std(0) / np.sqrt(max(len(gains) - 1, 1))
        return _SHARES[(gains.mean(0) - doubt).argmax(0)]


def teach(part: Part, task: Task, fine: Array, seed: int) -> None:
    """Train `part` on `fine` (series or outputs, intervals, factor), and set its trust."""
    settings, course = part.settings, Course(part, task, fine)
    window, stretches = settings.window, course.stretches()
    by_stretch = settings.split == "stretches"
    if by_stretch:
        held_out = course.known & (stretches % 5 == 2)
        taught = course.known & ~held_out
        training, validation = (_covering(each, window) for each in (taught, held_out))
    else:
        held_out = taught = course.known
        training, validation = _at_random(course.known, window, seed)
    part.held_out = Windows(validation.starts - window, window)
    passes = (settings.steps or 1) * settings.batch * window / taught.sum()
    patience = max(_PATIENCE, round(_CHECKS * _PATIENT_PASSES / passes))
    synthesises, weights = isinstance(part.job, Synthesis), np.ones(part.job.outputs)

    def loss() -> Tensor:
        cuts = ragged(settings.batch, window, 0.15) if by_stretch else 0.0
        return course.errors(training.draw(settings.batch), taught, cuts) @ as_tensor(weights)

    def validate() -> float:
        errors = course.checked(validation, held_out)
        if by_stretch and synthesises:
            # A channel that the inputs do not tell is learnt by heart, which spoils the others.
            general = np.minimum((course.checked(training, taught) + 1e-9) / (errors + 1e-9), 1)
            weights[:] = np.sqrt(weights) * (general / general.max()) ** 2
        return float(errors.sum())

    with seeded(seed), torch.enable_grad(), on_best_device(part.network):
        part.curves = train(
            part.network,
            [Objective("training", loss, _optimiser(part), clip_norm=1)],
            settings.steps,
            validate,
            checks=_CHECKS,
            patience=patience if by_stretch and part.job.corrects else None,
            description="Training unet",
            # Windows that overlap the training ones can choose no check, nor can a mean over
            # channels of which some cannot be learnt.
            chosen=None if by_stretch and not synthesises else torch.nn.Identity(),
        )
    if settings.steps:
        part.trust[:] = [course.trust(held_out, stretches, s) for s in SIGHTS] if by_stretch else 1


def _optimiser(part: Part) -> torch.optim.Optimizer:
    """The paper's Adam, or Muon, which gets as far in a fraction of the steps."""
    network, rate = part.network, part.settings.learning_rate
    if part.settings.literal:
        return adam(network.parameters(), rate)
    inner = (m for m in network.backbone.modules() if m is not network.backbone.out)
    matrices = [layer.weight for layer in inner if isinstance(layer, torch.nn.Linear)]
    return Muon(network.parameters(), matrices, rate)


def _seeing(task: Task, lookahead: int | None) -> Task:
    return replace(task, lookahead=lookahead, memo={})


def _spread(fine: Array) -> Array:
    size = np.ma.masked_invalid(fine.reshape(len(fine), -1)).std(1).filled(0)[:, None]
    return np.where(size > 0, size, 1)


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
