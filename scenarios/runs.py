"""What tells one run of a case from another."""

from dataclasses import dataclass, replace

from .controllers import CONTROLLERS


@dataclass(frozen=True)
class Run:
    pv: str = ""  # the study's case: "measured", "simbench", or "own" for a grid from a file
    method: str = "truth"
    lookahead: str = "full"  # or "causal"
    controller: str = "default"
    seed: int = 0
    step: str = "1h"  # of the source
    battery_size: float = 1.0
    upsampled: str = "both"  # or only "load", or only one kind of element
    forecast: str = "perfect"
    forecast_error_share: float = 1.0  # of the error that a forecast of intervals has
    measures: bool = False  # the controller knows the present quarter exactly
    draws: int = 0
    sampled: bool = False  # only the study's sample of weeks

    def changed(self, **fields: object) -> Run:
        """The run with other fields. What has no effect is dropped, so equal runs are one."""
        run = replace(self, **fields)  # type: ignore[arg-type]
        if run.controller in CONTROLLERS and CONTROLLERS[run.controller].knows is not None:
            run = replace(run, forecast="perfect", measures=False)
        if run.forecast in ("perfect", "persistence"):
            run = replace(run, forecast_error_share=1.0)
        if run.method != "truth":
            return run
        step = run.step if run.has_issued_forecasts else "1h"
        return replace(run, lookahead="full", seed=0, step=step, upsampled="both")

    @property
    def has_issued_forecasts(self) -> bool:
        """Whether a function forecasts the coarse values every midnight."""
        return self.forecast not in ("perfect", "persistence")

    @property
    def reference(self) -> Run:
        """What its errors are measured against."""
        return self.changed(method="truth", forecast="perfect", measures=False, draws=0)
