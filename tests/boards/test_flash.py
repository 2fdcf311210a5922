import json
import os
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in is a script")


@pytest.fixture
def built(tmp_path, monkeypatch):
    folder = tmp_path / "-my build"
    folder.mkdir()
    (folder / "top.bin").write_bytes(b"bits")
    (folder / "report.json").write_text('{"board": "icebreaker", "bitstream": "old/top.bin"}')
    monkeypatch.setenv("PATH", str(tmp_path))
    return folder


def install(folder, name, status=0, says=""):
    """A programmer that records its arguments."""
    program = folder / name
    program.write_text(
        f"#!{sys.executable}\nimport json, sys\n"
        f"json.dump(sys.argv[1:], open(sys.argv[0] + '.log', 'w'))\n"
        f"print(end={says!r})\nsys.exit({status})"
    )
    program.chmod(0o755)
    return folder / f"{name}.log"


@pytest.mark.parametrize(
    ("name", "options"), [("openFPGALoader", ["-b", "ice40_generic", "--verify"]), ("iceprog", [])]
)
def test_the_programmer_gets_the_bitstream(run, built, name, options):
    log = install(built.parent, name)
    assert run("flash", built)[0] == 0
    assert json.loads(log.read_text()) == [*options, str(built / "top.bin")]


def test_failures_say_what_to_do(fails, built):
    assert "apt install openfpgaloader" in fails("flash", built)
    install(built.parent, "iceprog", status=2)
    assert "iceprog failed with status 2" in fails("flash", built)
    assert "holds no finished build" in fails("flash", built.parent)


def test_a_failure_that_the_programmer_only_prints_is_a_failure(run, built):
    install(built.parent, "openFPGALoader", says="Verification failed at 4096")
    status, output, messages = run("flash", built)
    assert (status, output, "so the board is not flashed" in messages) == (1, "", True)
    log = install(built.parent, "iceprog")
    assert (run("flash", built)[0], log.exists()) == (0, True)


def test_the_icesugar_gets_its_own_advice(run, fails, built):
    (built / "report.json").write_text('{"board": "icesugar", "bitstream": "top.bin"}')
    assert "openfpgaloader" not in fails("flash", built).lower()
    install(built.parent, "icesprog")
    assert "J1 (clock) and J5 (UART)" in run("flash", built)[1]
