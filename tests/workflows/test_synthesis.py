import contextlib
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest

from unshade import Sample, UnshadeError, check, open_dataset, synthesize
from unshade.core.dataset import finished_indices, sample_path, write_sample

pytest.importorskip("bpy")

# Cycles alone renders this, so these tests run without torch too.
RECIPE = """size = [24, 16]
quality = "reference"
samples = 2
material.model = "lambert"
lights.count = 3
"""
COUNT = 18


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "small.toml"
    path.write_text(RECIPE)
    return path


@pytest.fixture(scope="module")
def unbroken(recipe):
    synthesize("stereo", recipe.parent / "set", recipe, count=COUNT, workers=1)
    return recipe.parent / "set"


def pixels(root):
    return {index: sample_path(root, index).read_bytes() for index in finished_indices(root)}


def start(root, recipe):
    arguments = ["synth", "stereo", "--out", root, "--recipe", recipe, "--count", str(COUNT)]
    command = [sys.executable, "-P", "-m", "unshade", *arguments, "--workers", "1"]
    # A shell's background job, as the tests may be, passes on an ignored Ctrl-C.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)


def wait_for_samples(root, count):
    deadline = time.monotonic() + 120
    while len(finished_indices(root)) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_until_gone(processes):
    deadline = time.monotonic() + 30
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.01)


def test_a_sample_is_the_same_alone_and_its_record_says_how_it_was_made(unbroken, recipe, tmp_path):
    made = synthesize("stereo", tmp_path, recipe, count=COUNT, shard=f"17/{COUNT}")
    assert pixels(tmp_path) == {17: pixels(unbroken)[17]}
    record = json.loads(sample_path(tmp_path, 17).with_suffix(".json").read_text())
    assert (record["shape"]["kind"], record["material"]["brdf"]) == ("blob", "lambert")
    assert (record["seed"], record["device"], made.device) == (0, "CPU", "CPU")
    assert len(record["lights"]["directions"]) == 3
    assert record["versions"]["blender"][0] in "45"
    assert "17 of 18 samples are missing" in check(tmp_path).problems[0]


def test_shards_share_a_folder_and_a_set_grows(unbroken, recipe, tmp_path):
    for shard in ("1/2", "0/2"):
        synthesize("stereo", tmp_path, recipe, count=3, shard=shard)
    assert synthesize("stereo", tmp_path, recipe).rendered == 0
    assert synthesize("stereo", tmp_path, recipe, count=5, workers=2).rendered == 2
    assert pixels(tmp_path) == {index: pixels(unbroken)[index] for index in range(5)}


def test_a_run_survives_a_crash_an_interrupt_and_a_kill(unbroken, recipe, tmp_path):
    first = start(tmp_path, recipe)
    wait_for_samples(tmp_path, 1)
    first.children()[0].kill()
    wait_for_samples(tmp_path, len(finished_indices(tmp_path)) + 2)
    workers = first.children()
    first.send_signal(signal.SIGINT)
    assert first.communicate()[1].splitlines()[-1] == "unshade: stopped"
    assert first.returncode == 130
    wait_until_gone(workers)

    second = start(tmp_path, recipe)
    wait_for_samples(tmp_path, len(finished_indices(tmp_path)) + 1)
    workers = second.children()
    second.kill()
    second.communicate()
    wait_until_gone(workers)

    assert synthesize("stereo", tmp_path, recipe).rendered > 0
    assert pixels(tmp_path) == pixels(unbroken)
    assert len(list((tmp_path / "samples").iterdir())) == 2 * COUNT


def test_a_cluster_finishes_when_one_of_two_workers_is_killed(unbroken, recipe, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, silence_logs=50, **loopback) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path / "dask"]
        workers = [psutil.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        root, left_at_the_kill = tmp_path / "set", []

        def kill_a_busy_worker():
            wait_for_samples(root, 2)
            next(worker for worker in workers if worker.children()).kill()
            left_at_the_kill.append(12 - len(finished_indices(root)))

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        try:
            synthesize("stereo", root, recipe, count=12, cluster=address)
        finally:
            killer.join()
            for worker in workers:
                worker.kill()
                worker.wait()
    assert left_at_the_kill[0] > 0
    assert pixels(root) == {index: pixels(unbroken)[index] for index in range(12)}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"seed": 1}, "seed was 0, not 1"), ({"lights": {"count": 4}}, "lights.count was 3, not 4")],
)
def test_a_folder_made_with_another_recipe_is_refused(unbroken, recipe, change, message):
    with pytest.raises(UnshadeError, match=message):
        synthesize("stereo", unbroken, recipe, **change)


def test_an_absent_gpu_fails_before_the_first_sample(recipe, tmp_path, command):
    absent = "optix" if sys.platform == "darwin" else "metal"
    code, _, error = command("synth", "stereo", "--out", tmp_path, "--device", absent)
    assert (code, error.count("\n")) == (1, 1)
    assert f"no {absent} device" in error
    assert not any(tmp_path.iterdir())


def test_a_bad_mesh_is_named(recipe, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.obj").write_text("not a mesh")
    with pytest.raises(UnshadeError, match=r"sample 0 failed: .*a\.obj"):
        synthesize("stereo", tmp_path / "set", recipe, count=1, shape={"folder": tmp_path})


def test_a_dry_run_estimates_the_disk_and_writes_nothing(unbroken, recipe, tmp_path):
    estimate = synthesize("stereo", tmp_path / "set", recipe, count=COUNT, dry_run=True)
    actual = sum(path.stat().st_size for path in (unbroken / "samples").iterdir())
    assert estimate.disk_bytes == pytest.approx(actual, rel=0.5)
    assert estimate.seconds > 0
    assert not any(tmp_path.iterdir())


def test_check_passes_a_sound_set_and_fails_a_damaged_one(unbroken, tmp_path, command):
    root = shutil.copytree(unbroken, tmp_path / "set")
    assert command("check", root)[0] == 0
    assert (root / "contact-sheet.png").exists()
    sample = open_dataset(root)[4]
    write_sample(sample_path(root, 4), sample.with_layers(albedo=sample.layers["albedo"] * np.nan))
    write_sample(sample_path(root, 5), Sample({"mask": sample.layers["mask"]}))
    sample_path(root, 3).write_bytes(pixels(root)[3][:-9])
    code, output, error = command("check", root)
    assert code == 1
    assert "000003.exr is damaged" in error
    assert "000004: its albedo layer is not finite" in output
    assert "000005: it has no depth layer" in output


def test_torch_loads_a_split_in_batches(unbroken):
    torch = pytest.importorskip("torch")
    from unshade import TorchDataset

    assert [len(TorchDataset(unbroken, s)) for s in ("train", "validation", "test")] == [16, 1, 1]
    batch = next(iter(torch.utils.data.DataLoader(TorchDataset(unbroken), batch_size=2)))
    assert batch["images"].shape == (2, 3, 3, 16, 24)
    assert batch["light_directions"].shape == (2, 3, 3)
    assert np.array_equal(
        batch["normal"][1].permute(1, 2, 0), open_dataset(unbroken)[1].layers["normal"]
    )
