"""The relocatable archive."""

import os
from pathlib import Path

from conftest import ROOT, output


def test_the_bundle_stands_alone_and_finds_an_unlisted_driver(tmp_path):
    archive = tmp_path / "bundle.tar.gz"
    output(ROOT / "scripts" / "bundle", archive)
    assert archive.stat().st_size < 30e6
    output("tar", "-xf", archive, "-C", tmp_path)
    bundle = tmp_path / "joinbench"

    path = f"{bundle}/lib/system:{bundle}/lib"
    loaded = output(
        bundle / "lib/system/ld.so", "--library-path", path, "--list", bundle / "bin/joinbench"
    )
    found = [line.split(" => ")[1] for line in loaded.splitlines() if " => " in line]
    assert any("libOpenCL" in library for library in found)
    assert all(library.startswith(str(bundle)) for library in found)

    # PoCL stands in for NVIDIA's driver, on a machine whose loader knows of none.
    empty = tmp_path / "vendors"
    empty.mkdir()
    pocl = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
    library = next(Path("/usr/lib").glob(f"*/{pocl}"))
    (tmp_path / "libnvidia-opencl.so.1").symlink_to(library)
    (tmp_path / "pocl").symlink_to(library.with_name("pocl"))
    env = {**os.environ, "OCL_ICD_VENDORS": str(empty), "LD_LIBRARY_PATH": str(tmp_path)}
    assert "opencl:0" in output(bundle / "joinbench", "info", env=env)
