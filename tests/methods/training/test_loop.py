import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from unshade import UnshadeError
from unshade.methods.training import loop
from unshade.methods.training.devices import choose_device
from unshade.methods.training.loop import Budget, Lesson, Trainer
from unshade.methods.training.randomness import Random
from unshade.methods.training.soap import Soap
from unshade.methods.training.window import Window

ANSWER = torch.tensor([[1.0, -2.0, 0.5], [0.3, 0.0, 1.5]])


def regression(spoil=lambda step: 1.0):
    torch.manual_seed(0)
    layer = torch.nn.Linear(3, 2)

    def losses(random, step):
        x = random.normal(16, 3)
        return {"squares": (layer(x) - x @ ANSWER.T).square().mean() * spoil(step)}

    return Lesson(layer, losses, lambda: {"miss": float((layer.weight - ANSWER).norm())}, 0.1)


def test_training_finds_the_answer_and_logs_for_tensorboard(tmp_path):
    lesson = regression()
    standing = Trainer(lesson, tmp_path, 0).run(Budget(1, steps=300))
    assert standing.steps == 300
    assert torch.allclose(lesson.part.weight, ANSWER, atol=0.01)
    log = EventAccumulator(str(tmp_path)).Reload()
    assert log.Scalars("validation/miss")[-1].value == pytest.approx(standing.scores["miss"])
    assert log.Scalars("loss/squares")[-1].value < log.Scalars("loss/squares")[0].value / 100


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    whole, resumed = regression(), regression()
    Trainer(whole, tmp_path / "whole", 3).run(Budget(1, steps=60))

    def interrupt(spent):
        if spent >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Trainer(regression(), tmp_path / "broken", 3).run(Budget(1, steps=60), interrupt)
    trainer = Trainer(resumed, tmp_path / "broken", 3)
    assert trainer.standing.steps == 30
    trainer.run(Budget(1, steps=60))
    assert torch.equal(resumed.part.weight, whole.part.weight)


def test_a_spent_time_budget_still_gives_a_step_and_a_score(tmp_path):
    standing = Trainer(regression(), tmp_path, 0).run(Budget(1e-9))
    assert (standing.steps, standing.best_step) == (1, 1)


def test_good_starting_weights_survive_bad_training(tmp_path):
    lesson = regression(lambda step: -1.0)
    lesson.part.weight.data = ANSWER.clone()
    standing = Trainer(lesson, tmp_path, 0).run(Budget(1, steps=20), keep_start=True)
    assert standing.best_step == 0
    assert torch.equal(lesson.part.weight, ANSWER)


def test_one_bad_batch_is_dropped_but_a_run_of_them_stops_training(tmp_path):
    lesson = regression(lambda step: torch.nan if step == 5 else 1.0)
    assert Trainer(lesson, tmp_path / "a", 0).run(Budget(1, steps=200)).scores["miss"] < 0.05
    with pytest.raises(UnshadeError, match="finite"):
        Trainer(regression(lambda step: torch.nan), tmp_path / "b", 0).run(Budget(1, steps=200))


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint.safetensors").write_bytes(b"half a file")
    with pytest.raises(UnshadeError, match="--overwrite"):
        Trainer(regression(), tmp_path, 0)


def test_soap_beats_adam_on_a_badly_conditioned_problem():
    torch.manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(12, 12)).Q * torch.logspace(0, -2, 12)
    target = torch.randn(5, 12)

    def miss(optimiser_class):
        weight = torch.zeros(5, 12, requires_grad=True)
        optimiser, random = optimiser_class([weight], lr=0.1), Random(0)
        for step in range(300):
            optimiser.param_groups[0]["lr"] = 0.1 * (1 - step / 300)
            optimiser.zero_grad()
            ((weight - target) @ mixing @ random.normal(12, 32)).square().mean().backward()
            optimiser.step()
        return (weight - target).norm()

    assert miss(Soap) < miss(torch.optim.Adam) / 3


def test_a_window_makes_each_example_once_and_moves_on():
    made = []
    window = Window(lambda index: made.append(index) or index, size=20, new_per_step=0.5)
    drawn = [window.draw(Random(step), step) for step in range(400)]
    assert len(made) == len(set(made))
    assert min(drawn[-10:]) > max(drawn[:300])


def test_a_missing_device_is_refused_with_the_choices():
    assert choose_device(" CPU ").type == "cpu"
    with pytest.raises(UnshadeError, match="auto, "):
        choose_device("cuda:99")
