"""Training: the paper's losses (equations 6 to 8), several updates of each side on one batch."""

from collections.abc import Iterator
from itertools import chain, count

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ...learning.training import History, Objective, train
from .networks import Critic, WganGenerator
from .settings import WganSettings
from .windows import TrainingWindows

EPOCHS = 250
BATCHES = (500, 1500)  # the fewest and the most, by default
AVERAGING = 0.99  # the two sides circle their balance; the mean of the last weights sits on it


def train_generator(
    windows: TrainingWindows, options: WganSettings
) -> tuple[WganGenerator, History]:
    adversaries = _Adversaries(windows, options)
    per_epoch = -(-len(windows) // options.batch)
    default = min(max(EPOCHS * per_epoch, BATCHES[0]), BATCHES[1])
    batches = options.batches or (options.epochs * per_epoch if options.epochs else default)
    sides = [
        ("critic", adversaries.critic_loss, adversaries.critic, options.critic_rate),
        ("generator", adversaries.generator_loss, adversaries.generator, options.generator_rate),
    ]
    updates = (options.critic_updates, options.generator_updates)
    objectives = [
        Objective(name, loss, torch.optim.Adam(side.parameters(), rate, (0.5, 0.9), fused=True), n)
        for (name, loss, side, rate), n in zip(sides, updates, strict=True)
    ]
    both = nn.ModuleList([adversaries.generator, adversaries.critic])
    history = train(
        both, objectives, batches, checks=50, schedule=None, description="Training wgan"
    )
    adversaries.generator.load_state_dict(adversaries.average.module.state_dict())
    return adversaries.generator, history


def gradient_penalty(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """How far the critic's slope is from 1, at random points between real and generated."""
    between = torch.lerp(fake, real, torch.rand(len(real), 1)).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return ((slope.norm(dim=1) - 1) ** 2).mean()


class _Adversaries:
    def __init__(self, windows: TrainingWindows, options: WganSettings) -> None:
        self.options = options
        self.generator, self.critic = WganGenerator(options), Critic(options)
        self.average = AveragedModel(self.generator, multi_avg_fn=get_ema_multi_avg_fn(AVERAGING))
        self.batches = self._batches(windows)

    def critic_loss(self) -> Tensor:
        history, truth, known = next(self.batches)
        real = torch.cat([history, truth * known], 1)
        with torch.no_grad():
            fake = self._fake(history, known)
        self.critic.requires_grad_(True)
        of_fake, of_real = self.critic(torch.cat([fake, real])).view(2, -1).mean(1)
        return of_fake - of_real + self.options.penalty * gradient_penalty(self.critic, real, fake)

    def generator_loss(self) -> Tensor:
        history, _, known = next(self.batches)
        self.critic.requires_grad_(False)
        return -self.critic(self._fake(history, known)).mean()

    def _fake(self, history: Tensor, known: Tensor) -> Tensor:
        """Real and generated values get the same holes, so that no hole gives one away."""
        written = self.generator(history, torch.randn(len(history), self.options.noise))
        return torch.cat([history, written * known], 1)

    def _batches(self, windows: TrainingWindows) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Each batch once for every update of either side."""
        options = self.options
        epochs = (torch.randperm(len(windows)).split(options.batch) for _ in count())
        for which in chain.from_iterable(epochs):
            values, known = windows[which]
            history, truth = values.split([options.history, options.horizon], 1)
            batch = history, truth, known[:, options.history :].float()
            yield from [batch] * (options.critic_updates + options.generator_updates)
            self.average.update_parameters(self.generator)
