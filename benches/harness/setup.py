"""Builds schemacap, and installs each peer when a row first needs it."""

import os
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT / "target").resolve()
SCHEMALINT_VERSION = "1.4.0"
SDK = "@modelcontextprotocol/sdk@1.32.3"


def build(*arguments: str) -> None:
    command = ["cargo", "build", "--quiet", "--release", "--locked", "--target-dir", str(TARGET)]
    subprocess.run([*command, *arguments], cwd=ROOT, check=True)


def built_schemacap() -> Path:
    build()
    return TARGET / "release" / "schemacap"


def built_bare_parse() -> Path:
    build("--package", "bare-parse", "--examples")
    return TARGET / "release" / "examples" / "bare-parse"


@dataclass(frozen=True)
class Bench:
    schemacap: Path
    peers: Path
    scratch: Path
    catalog: Path | None

    def schemalint(self) -> Path:
        program = self.peers / "bin" / "schemalint"
        if not program.exists():
            subprocess.run(["cargo", "install", f"schemalint@{SCHEMALINT_VERSION}", "--root", self.peers], check=True)
        return program

    def node_script(self, name: str) -> Path:
        if not (self.peers / "node_modules").exists():
            subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", self.peers, SDK], check=True)
        # Node looks for packages beside the script.
        return Path(shutil.copy(ROOT / "benches" / name, self.peers))

    def npm_file(self, package: str, version: str, path: str) -> bytes:
        """One file of a package, which is neither installed nor run."""
        tarball = self.peers / f"{package}-{version}.tgz"
        if not tarball.exists():
            command = ["npm", "pack", "--silent", f"{package}@{version}"]
            subprocess.run(command, cwd=self.peers, stdout=subprocess.DEVNULL, check=True)
        with tarfile.open(tarball) as archive:
            file = archive.extractfile(f"package/{path}")
            if file is None:
                raise SystemExit(f"{path} in {tarball} is no file")
            return file.read()
