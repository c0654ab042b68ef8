"""Installs from a local channel, a local cargo home and a scripted apt, so no network is used."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from pqrig.cli.main import main
from pqrig.errors import RigError
from pqrig.toolchain import conda, crates, programs
from pqrig.toolchain.pins import pins

pytestmark = pytest.mark.usefixtures("empty_cache")
TOOL = programs.SystemProgram("tool", ("tool-package",))
PACKAGE = "linux-64/demo-1.0-h0_0.tar.bz2"


def write_archive(path, files, compression):
    path.parent.mkdir(parents=True)
    with tarfile.open(path, f"w:{compression}") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def crate(tmp_path, monkeypatch):
    archive = tmp_path / "cargo/registry/cache/index/demo-1.0.0.crate"
    sha256 = write_archive(archive, {"demo-1.0.0/c/a.c": "int a;"}, "gz")
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    monkeypatch.setitem(pins()["crates"], "demo", {"version": "1.0.0", "sha256": sha256})
    return archive


def test_a_crate_is_unpacked_once(crate):
    folder = crates.crate_source("demo")
    assert (folder / "c/a.c").read_text() == "int a;"
    crate.unlink()
    assert crates.crate_source("demo") == folder


def test_a_changed_crate_is_refused(crate):
    crate.write_bytes(crate.read_bytes() + b"\0")
    with pytest.raises(RigError, match="not the pinned SHA-256"):
        crates.crate_source("demo")


def test_a_failed_download_quotes_cargo(crate, put_on_path):
    crate.unlink()
    put_on_path("cargo", '[ "$2" = --help ] || { echo no route; exit 1; }')
    with pytest.raises(RigError, match=r"(?s)cannot download demo 1\.0\.0.*no route"):
        crates.crate_source("demo")


def test_an_old_cargo_gives_way_to_the_pinned_one(put_on_path, monkeypatch, tmp_path):
    put_on_path("cargo", "echo no such subcommand; exit 101")
    monkeypatch.setattr(conda, "environment", lambda name, _contents: tmp_path / name)
    assert programs.cargo() == tmp_path / "rust/bin/cargo"


@pytest.fixture
def package(tmp_path, monkeypatch):
    channel = tmp_path / "channel"
    index = {"name": "demo", "version": "1.0", "build": "h0_0", "build_number": 0}
    files = {"info/index.json": json.dumps(index), "info/files": "bin/demo\n", "bin/demo": "hello"}
    sha256 = write_archive(channel / PACKAGE, files, "bz2")
    monkeypatch.setitem(pins()["conda"], "demo", {PACKAGE: sha256})
    monkeypatch.setenv("PQRIG_CONDA_CHANNEL", channel.as_uri())
    return channel / PACKAGE


def test_a_conda_package_is_installed_once(package):
    prefix = conda.environment("demo", "a demo")
    assert (prefix / "bin/demo").read_text() == "hello"
    package.unlink()
    assert conda.environment("demo", "a demo") == prefix


def test_a_changed_conda_package_is_refused(package):
    pins()["conda"]["demo"][PACKAGE] = "00" * 32
    with pytest.raises(RigError, match="hash mismatch"):
        conda.environment("demo", "a demo")


@pytest.fixture
def apt_log(tmp_path, put_on_path, monkeypatch):
    log = tmp_path / "apt.log"
    monkeypatch.delenv("PQRIG_NO_APT", raising=False)
    provide = f'/bin/ln -s /bin/true "{tmp_path}/bin/tool"'
    put_on_path("apt-get", f'echo "$@" >> "{log}"; case "$*" in *install*) {provide};; esac')
    put_on_path("sudo", f'echo sudo >> "{log}"; [ "$1" = env ] || shift; exec "$@"')
    return log


@pytest.mark.parametrize(("user_id", "uses_sudo"), [(0, False), (1000, True)])
def test_apt_installs_only_what_is_missing(
    apt_log, put_on_path, monkeypatch, capsys, user_id, uses_sudo
):
    monkeypatch.setattr(os, "geteuid", lambda: user_id)
    put_on_path("there", "")
    paths = programs.require(programs.SystemProgram("there", ("there-package",)), TOOL)
    assert [path.name for path in paths] == ["there", "tool"]
    assert apt_log.read_text().endswith("install --no-install-recommends tool-package\n")
    assert ("sudo" in apt_log.read_text()) == uses_sudo
    assert "installing tool-package with apt" in capsys.readouterr().err


def test_apt_can_be_forbidden(apt_log, monkeypatch):
    monkeypatch.setenv("PQRIG_NO_APT", "1")
    with pytest.raises(RigError, match="sudo apt-get install tool-package"):
        programs.require(TOOL)
    assert not apt_log.exists()


def test_a_compiler_without_its_c_library_does_not_count(put_on_path):
    put_on_path("arm-none-eabi-gcc", "echo libc.a")
    assert programs.ARM_GCC.find() is None


def test_doctor_reports_without_installing(empty_cache, put_on_path):
    put_on_path("qemu-system-arm", "echo cannot load; exit 1")
    # In a process of its own, which remembers no build from other tests.
    doctor = subprocess.run(
        [sys.executable, "-m", "pqrig", "doctor", "--json"], capture_output=True
    )
    assert doctor.returncode == 3
    states = {row["name"]: row["state"] for row in json.loads(doctor.stdout)["components"]}
    assert states.pop("QEMU") == states.pop("QEMU plugin") == "broken"
    assert set(states.values()) == {"missing"}
    assert not empty_cache.exists()


def test_doctor_is_content_after_setup(monkeypatch, capsys):
    monkeypatch.undo()
    assert main(["setup"]) == 0
    assert main(["doctor"]) == 0
    assert "Renode v1.16.1" in capsys.readouterr().out
