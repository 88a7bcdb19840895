"""The one training loop: schedule, validation, checkpoints and logs."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from ...core.errors import UnshadeError
from ...core.files import atomic
from .randomness import Random
from .soap import Soap

_WARM_UP_STEPS = 60
_VALIDATIONS = 20
_CHECKPOINT_SECONDS = 60
_LOG_STEPS = 20
_MOST_FAILED_STEPS = 20


@dataclass(frozen=True)
class Lesson:
    """What one phase of training needs to know about its network."""

    part: nn.Module
    """The module that learns."""
    losses: Callable[[Random, int], dict[str, Tensor]]
    """Draws a batch for the given step and returns its named losses. Their sum is minimised."""
    validate: Callable[[], dict[str, float]]
    """Scores on fixed, unseen data. The weights with the lowest first score are kept."""
    learning_rate: float = 3e-3
    batches_per_step: int = 1
    allows_bfloat16: bool = True


@dataclass(frozen=True)
class Budget:
    """Training ends after ``steps`` if given, which makes a run repeatable, else ``seconds``."""

    seconds: float
    steps: int | None = None

    @property
    def validations(self) -> int:
        """A short run validates less often, so that most of its time goes to training."""
        return min(_VALIDATIONS, 1 + (self.steps // 200 if self.steps else int(self.seconds / 30)))

    @property
    def validation_scenes(self) -> int:
        """A short run can afford only a small validation set."""
        return max(2, min(96, self.steps // 40 if self.steps else int(self.seconds / 10)))

    def spent(self, standing: "Standing") -> float:
        return standing.steps / self.steps if self.steps else standing.seconds / self.seconds


@dataclass
class Standing:
    """How far a phase has come, and its best validation so far."""

    steps: int = 0
    seconds: float = 0.0
    best_step: int = 0
    scores: dict[str, float] | None = None


def rate_factor(steps: int, spent: float) -> float:
    """Warm up, hold, then fall in a line to almost nothing over the last 70% of the budget."""
    return min(1, (steps + 1) / _WARM_UP_STEPS) * max(0.01, min(1, (1 - spent) / 0.7))


class Trainer:
    """Runs a lesson in ``folder``, carrying on from the checkpoint there if it finds one."""

    def __init__(self, lesson: Lesson, folder: Path, seed: int, bfloat16: bool = False) -> None:
        self.lesson, self.folder, self.seed, self.bfloat16 = lesson, folder, seed, bfloat16
        self.parameters = list(lesson.part.parameters())
        self.device = self.parameters[0].device
        self.optimiser = Soap(self.parameters, lesson.learning_rate)
        self.standing = Standing()
        self.best: dict[str, Tensor] = {}
        self.checkpoint = folder / "checkpoint.safetensors"
        if self.checkpoint.exists():
            try:
                self._restore()
            except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
                raise UnshadeError(
                    f"{self.checkpoint} cannot be resumed: start again with --overwrite"
                ) from None

    def run(
        self,
        budget: Budget,
        report: Callable[[float], None] = lambda _: None,
        keep_start: bool = False,
    ) -> Standing:
        """Train until the budget is spent, and leave the best weights in the lesson's part.

        With ``keep_start`` the weights it came with compete too, so training cannot worsen them.
        """
        if keep_start and not self.standing.steps:
            self._validate()
        standing, failures = self.standing, 0
        totals: dict[str, float] = defaultdict(float)
        saved = clock = time.monotonic()
        with SummaryWriter(str(self.folder), purge_step=standing.steps + 1) as log:
            while (spent := budget.spent(standing)) < 1:
                rate = self.lesson.learning_rate * rate_factor(standing.steps, spent)
                failures = 0 if self._step(rate, totals) else failures + 1
                if failures == _MOST_FAILED_STEPS:
                    raise UnshadeError("training stopped: the loss is no longer a finite number")
                standing.steps += 1
                now = time.monotonic()
                standing.seconds, clock = standing.seconds + now - clock, now
                if standing.steps % _LOG_STEPS == 0:
                    log.add_scalar("learning_rate", rate, standing.steps)
                    for name in list(totals):
                        log.add_scalar(
                            f"loss/{name}", totals.pop(name) / _LOG_STEPS, standing.steps
                        )

                rounds = budget.validations
                due = int(min(1, budget.spent(standing)) * rounds) > int(spent * rounds)
                if due:
                    for name, score in self._validate().items():
                        log.add_scalar(f"validation/{name}", score, standing.steps)
                    log.flush()
                if due or now - saved > _CHECKPOINT_SECONDS:
                    self._save()
                    saved = now
                report(min(1, budget.spent(standing)))
        if not self.best:
            raise UnshadeError("training stopped: no validation gave a finite score")
        self.lesson.part.load_state_dict(self.best)
        return standing

    def _step(self, rate: float, totals: dict[str, float]) -> bool:
        """One update. A batch whose gradient is not finite is dropped, and False returned."""
        lesson = self.lesson
        # Each step has a stream of its own, so a resumed run sees the very same batches.
        random = Random(hash((self.seed, self.standing.steps)), self.device)
        lesson.part.train()
        self.optimiser.zero_grad()
        for _ in range(lesson.batches_per_step):
            with (
                torch.autocast(self.device.type, torch.bfloat16) if self.bfloat16 else nullcontext()
            ):
                losses = lesson.losses(random, self.standing.steps)
            terms = torch.stack(list(losses.values())) / lesson.batches_per_step
            terms.sum().backward()
            for name, term in zip(losses, terms.tolist(), strict=True):
                totals[name] += term
        if not nn.utils.clip_grad_norm_(self.parameters, 1.0).isfinite():
            return False
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        return True

    def _validate(self) -> dict[str, float]:
        self.lesson.part.eval()
        with torch.no_grad():
            scores = self.lesson.validate()
        first = next(iter(scores))
        if scores[first] < (self.standing.scores or {}).get(first, math.inf):
            self.standing.scores, self.standing.best_step = scores, self.standing.steps
            self.best = {k: v.clone() for k, v in self.lesson.part.state_dict().items()}
        return scores

    def _save(self) -> None:
        groups = {"current": self.lesson.part.state_dict(), "best": self.best}
        groups |= {str(i): state for i, state in self.optimiser.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": torch.as_tensor(value).cpu().contiguous()
            for group, values in groups.items()
            for name, value in values.items()
        }
        with atomic(self.checkpoint) as scratch:
            scratch.write_bytes(save(tensors, {"standing": json.dumps(asdict(self.standing))}))

    def _restore(self) -> None:
        groups: dict[str, dict] = defaultdict(dict)
        with safe_open(self.checkpoint, "pt") as file:
            self.standing = Standing(**json.loads(file.metadata()["standing"]))
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/", 1)
                groups[group][name] = file.get_tensor(key).clone()
        self.lesson.part.load_state_dict(groups.pop("current"))
        self.best = groups.pop("best", {})
        state = {int(i): values | {"step": int(values["step"])} for i, values in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
