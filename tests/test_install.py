"""Installing from a git URL and from the .deb, and using either once the sources are gone."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from conftest import ROOT, output

JOINED = ["id 7, total 120, age 41", "id 7, total 60, age 41"]


def publish(repository):
    """A repository of the working tree, so that what is not yet committed is tested too."""
    git = ("git", f"--git-dir={repository}", f"--work-tree={ROOT}")
    output("git", "init", "--quiet", "--bare", repository)
    output(*git, "add", "--all", cwd=ROOT)
    author = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    output(*git, *author, "commit", "--quiet", "--no-gpg-sign", "--message=test", cwd=ROOT)
    return f"file://{repository}"


def build_and_install(folder):
    """One unoptimised build gives a prefix and a .deb."""
    clone, build = folder / "clone", folder / "clone/build"
    output("git", "clone", "--quiet", publish(folder / "origin"), clone)
    output("cmake", "-S", clone, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None")
    output("cmake", "--build", build)
    output("cmake", "--install", build, "--prefix", folder / "prefix")
    output("cpack", "-B", folder, cwd=build)
    for gone in ("clone", "origin", "_CPack_Packages"):
        shutil.rmtree(folder / gone)
    (package,) = folder.glob("joinbench_*.deb")
    return folder / "prefix", package


def install_package(package, root):
    """With dpkg, but into a root of its own. apt checks the dependencies against this machine."""
    assert "Inst joinbench" in output("apt-get", "--simulate", "--reinstall", "install", package)
    assert "libhwloc" in output("dpkg-deb", "--field", package, "Depends")
    (root / "var/lib/dpkg").mkdir(parents=True)
    private = (f"--root={root}", f"--log={root}/log", "--force-not-root,bad-path")
    output("dpkg", *private, "--path-include=/*", "--unpack", package)
    return root / "usr"


def check_programs(prefix, work):
    joinbench = prefix / "bin/joinbench"
    small = ("--left-rows", "1K", "--right-rows", "100", "--repetitions", "1")
    assert "yes" in output(joinbench, "run", "quick", *small, "--backend", "cpu", cwd=work)
    pq.write_table(pa.table({"k": [1, 2]}), work / "t.parquet")
    output(sys.executable, prefix / "bin/joinbench-columns", "t.parquet", "t", cwd=work)
    query = ("--on", "l.k < r.k", "--backend", "opencl")
    assert output(joinbench, "join", "t", "t", *query, cwd=work) == "k,k_right\n1,2\n"


def check_examples(prefix, work):
    examples = prefix / "share/doc/joinbench/docs/examples"
    (settings,) = prefix.glob("**/pkgconfig")
    env = {**os.environ, "PKG_CONFIG_PATH": str(settings), "LD_LIBRARY_PATH": str(settings.parent)}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "joinbench", env=env))
    output("cc", "-Wall", "-Werror", examples / "join.c", *flags, "-o", work / "plain")
    output("c++", "-fsyntax-only", "-Wall", "-Werror", "-xc++", prefix / "include/joinbench.h")
    output("cmake", "-S", examples, "-B", work, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", work)
    assert sorted(output(work / "plain", env=env).splitlines()) == JOINED
    assert sorted(output(work / "join").splitlines()) == JOINED
    assert "[None, None, 'Ada']" in output(sys.executable, examples / "arrow_join.py", env=env)
    plugin = ("--plugin", "chained.so", "--left-rows", "1K", "--repetitions", "1")
    assert re.search("chained .* yes", output(prefix / "bin/joinbench", "run", *plugin, cwd=work))


def complete(prefix, line):
    words = line.split(" ")
    script = (
        'source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2));'
        '_joinbench joinbench "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"'
    )
    completion = prefix / "share/bash-completion/completions/joinbench"
    return output("bash", "-c", script, "bash", completion, *words).split()


def check_manual(prefix):
    joinbench = prefix / "bin/joinbench"
    render = ("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/joinbench.1")
    page = output(*render, stderr=subprocess.STDOUT)
    assert "warning" not in page
    commands = re.findall(r"^  joinbench (\w+)", output(joinbench, "--help"), re.MULTILINE)
    assert complete(prefix, "joinbench ") == [*commands, "--help", "--version"]
    for command in commands:
        shown = output(joinbench, command, "--help")
        flags = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", shown, re.MULTILINE)
        assert complete(prefix, f"joinbench {command} --") == flags
        section = re.split(r"\n {0,3}\S", page.split(f"\n   {command}\n")[1])[0]
        assert set(flags) <= set(section.split())
    assert complete(prefix, "joinbench run --type inner,se") == ["inner,semi"]
    assert complete(prefix, "joinbench run --type = se") == ["semi"]
    assert complete(prefix, "joinbench run --left ") == []


def test_both_installations_stand_alone(tmp_path):
    prefix, package = build_and_install(tmp_path)
    for installed in (prefix, install_package(package, tmp_path / "root")):
        work = tmp_path / f"with-{installed.name}"
        work.mkdir()
        check_programs(installed, work)
        check_examples(installed, work)
        check_manual(installed)
