"""The methods, controllers and forecast that were asked for, loaded before any long work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from finestep.resamplers import METHODS, InputError
from finestep.resamplers.core import check_choice, method_class

from .case import Case
from .controllers import CONTROLLERS, ControllerKind, of_user
from .forecasts import FORECASTS
from .user_code import UserCode, load_user_code

Method = str | UserCode


@dataclass(frozen=True)
class Choices:
    methods: list[str]  # finestep's own, with "truth" first
    controllers: list[str] = field(default_factory=list)  # those of finestep's that were named
    forecast: str = "perfect"
    user_methods: dict[str, UserCode] = field(default_factory=dict)
    user_controllers: dict[str, UserCode] = field(default_factory=dict)
    user_forecasts: dict[str, UserCode] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        methods: str | Iterable[str],
        user_methods: Sequence[str] = (),
        controllers: Sequence[str] = (),
        forecast: str = "perfect",
        variants: Mapping[str, str] | None = None,
    ) -> Choices:
        """From the options' words. `variants` gives the method behind each further name."""
        known = {name: name for name in METHODS} | dict(variants or {})
        named, own = _loaded("method", user_methods, ["truth", *known])
        names = list(dict.fromkeys(["truth", *listed(methods), *named]))
        for name in names[1:]:
            check_choice("method", name, ["truth", *known])
            if not METHODS[known[name]].installed:
                method_class(known[name])  # says what to install
        named_controllers, user_controllers = _loaded("controller", controllers, list(CONTROLLERS))
        named_forecasts, user_forecasts = _loaded("forecast", [forecast], list(FORECASTS))
        choices = cls(
            names,
            named_controllers,
            [*named_forecasts, *user_forecasts][0],
            own,
            user_controllers,
            user_forecasts,
        )
        for name in user_controllers:
            choices.controller(name)  # refuses an objective that is not known
        return choices

    def method(self, name: str) -> Method:
        return self.user_methods.get(name, name)

    def controller(self, name: str) -> ControllerKind:
        return CONTROLLERS[name] if name in CONTROLLERS else of_user(self.user_controllers[name])

    def is_users_code(self, method: str, controller: str, forecast: str) -> bool:
        """Whether any of the three is. A saved model is no code."""
        own_method = method in self.user_methods and self.user_methods[method].is_code
        return own_method or controller in self.user_controllers or forecast in self.user_forecasts

    def check_prices(self, case: Case) -> None:
        """Refuse a controller that was named and needs prices which the case lacks."""
        for name in [*self.controllers, *self.user_controllers]:
            if self.controller(name).needs_prices and case.price_eur_kwh is None:
                raise InputError(f"The controller {name!r} needs prices. Give --prices FILE.")

    @property
    def only_controller(self) -> str:
        """The one that a scenario runs."""
        return [*self.controllers, *self.user_controllers, "default"][0]


def listed(names: str | Iterable[str]) -> list[str]:
    """The names in an option such as "hold, Auto"."""
    return names.lower().replace(",", " ").split() if isinstance(names, str) else list(names)


def _loaded(
    what: str, texts: Sequence[str], built_in: list[str]
) -> tuple[list[str], dict[str, UserCode]]:
    """Those of the texts that name finestep's own, and the user's code by its name."""
    named: list[str] = []
    own: dict[str, UserCode] = {}
    for text in texts:
        if not set(text) & set(".:=/\\") and not Path(text).is_file():
            check_choice(what, text.lower(), built_in)
            named.append(text.lower())
            continue
        code = load_user_code(text)
        if code.name in own or code.name in built_in:
            raise InputError(f"The name {code.name!r} is taken. Put another before it, as NAME=.")
        if what != "method" and not code.is_code:
            raise InputError(f"{code.name!r} is a model, not a {what}. Give it as --method.")
        own[code.name] = code
    return named, own
