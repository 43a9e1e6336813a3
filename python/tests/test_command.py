import json
import signal
import subprocess
import sys

import pytest
from support import COMMAND, run, run_json

import regretta


def test_the_command_solves():
    assert run_json("solve", "kuhn_poker", "--target", "1e-7")["values"][0] == pytest.approx(
        -1 / 18, abs=1e-6
    )


def test_bad_input_exits_with_2():
    for arguments in (["solve", "khun_poker"], ["solve", "--no-such-option"]):
        done = run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert done.stderr.startswith("error: ")


def test_the_module_is_the_command_too_and_starts_without_numpy():
    arguments = [sys.executable, "-X", "importtime", "-m", "regretta", "--version"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout == f"regretta {regretta.__version__}\n"
    assert "regretta._native" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_saves_and_exits_with_130():
    arguments = [COMMAND, "solve", "leduc_poker", "--time-limit", "60s", "--json", "--out", "leduc.rgt"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        # The first line of progress shows that the solve is under way.
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert json.loads(output)["iterations"] == regretta.Solution.load("leduc.rgt").iterations
