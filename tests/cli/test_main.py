import json
import subprocess
import sys

import pytest

from unshade.cli.main import COMMANDS, main
from unshade.methods.catalogue import METHODS

HEAVY = {"torch", "bpy", "scipy"}


def imported(*arguments):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "unshade", *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in trace.splitlines()}


def test_help_and_the_catalogue_load_nothing_heavy():
    assert not imported("--help") & {*HEAVY, "numpy"}
    assert not imported("list") & HEAVY
    assert not imported("synth", "stereo", "--help") & HEAVY


@pytest.mark.parametrize("words", [[c] for c in COMMANDS] + [["run", m] for m in METHODS], ids=str)
def test_every_command_and_method_has_help(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*words, "--help"])
    assert f"usage: unshade {words[0]}" in capsys.readouterr().out


def test_list_describes_every_method_and_setting(command):
    listed = json.loads(command("list", "--json")[1])
    assert [method["name"] for method in listed] == list(METHODS)
    assert all(option["help"] for method in listed for option in method["settings"])
    assert all(name in command("list")[1] for name in METHODS)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("frobnicate", "invalid choice"),
        ("run least-square x --out y", "did you mean least-squares"),
        ("run least-squares absent --out y", "absent"),
        ("run least-squares x", "--out"),
        ("eval least-squares .", "is no data set"),
        ("check .", "dataset.json"),
        ("export . --layout nope --out y", "no layout"),
        ("synth stereo --out y --size 0x4", "size must be at least"),
        ("synth stereo --out y --shard 2/2", "from 0 to N-1"),
        ("synth stereo --out y --recipe blobbby", "did you mean blobby"),
        ("synth stereo --out y --shape.folder absent", "no folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(line, message, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, _, error = command(*line.split())
    assert (code, error.count("\n")) == (1, 1)
    assert message in error
    assert not any(tmp_path.iterdir())
