"""Packs programs with the locked libraries that they load, and those libraries' licences, into a relocatable archive.

The archive has one folder. Its bin/ and lib/ refer to each other by relative paths, and need only glibc.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tools:
    prefix: Path
    patchelf: Path

    def patch(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.patchelf, *arguments], text=True).strip()

    def relocate(self, file: Path) -> None:
        """Strips `file`, and points it at lib/. Search paths outside the prefix, such as CUDA's, stay."""
        subprocess.check_call([self.prefix / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", file])
        old = self.patch("--print-rpath", file).split(":")
        kept = [path for path in old if path.startswith("/") and not path.startswith(str(self.prefix))]
        self.patch("--force-rpath", "--set-rpath", ":".join(["$ORIGIN/../lib", *kept]), file)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)


def add_libraries(binaries: list[Path], lib: Path, tools: Tools) -> set[Path]:
    """Copies what `binaries` load from the prefix, at any depth, and returns the originals."""
    copies: dict[Path, Path] = {}
    pending = list(binaries)
    while pending:
        binary = pending.pop()
        for name in tools.patch("--print-needed", binary).split():
            found = [tools.prefix / "lib" / folder / name for folder in (".", "pulseaudio")]
            original = next((path.resolve() for path in found if path.exists()), None)
            if original is None or (lib / name).exists():
                continue
            if original in copies:
                (lib / name).symlink_to(copies[original].name)
            else:
                copy(original, lib / name)
                copies[original] = lib / name
                pending.append(lib / name)
        tools.relocate(binary)
    return set(copies)


def add_licences(originals: set[Path], credits: list[str], folder: Path, prefix: Path) -> None:
    """Copies the licences of the packages that own `originals` or are in `credits`, and lists them."""
    owned = {str(path.relative_to(prefix.resolve())) for path in originals}
    rows = []
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if owned.isdisjoint(package["files"]) and package["name"] not in credits:
            continue
        unpacked = Path(package["extracted_package_dir"])
        if not unpacked.is_dir():
            sys.exit(f"{unpacked}, which has a licence to ship, is gone: delete {prefix}, and build again")
        texts = [path for path in (unpacked / "info/licenses").rglob("*") if path.is_file()]
        texts += [prefix / name for name in package["files"] if name.startswith("share/licenses/")]
        for text in texts:
            copy(text, folder / package["name"] / str(text).rpartition("/licenses/")[2])
        rows.append("| {name} | {version} {build} | {license} |".format(**package))
    introduction = "These conda-forge packages are in lib/, or compiled in. Their recipes name their sources."
    table = ["| Package | Version | Licence |", "|---|---|---|", *rows]
    (folder / "README.md").write_text("\n".join([introduction, "", *table, ""]))


def without_origin(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(mtime=1_700_000_000, uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="the locked libraries' conda prefix")
    parser.add_argument("--patchelf", type=Path, required=True)
    parser.add_argument("--credits", nargs="*", default=[], help="more packages whose licences to ship")
    parser.add_argument("--out", type=Path, required=True, help="NAME.tar.gz or NAME.tar.xz")
    parser.add_argument("files", nargs="+", help="PLACE=SOURCE")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, args.out.name.partition(".")[0])
        (root / "lib").mkdir(parents=True)
        binaries = []
        for place, _, source in (file.partition("=") for file in args.files):
            copy(Path(source), root / place)
            with Path(source).open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    binaries.append(root / place)
        originals = add_libraries(binaries, root / "lib", Tools(args.prefix, args.patchelf))
        add_licences(originals, args.credits, root / "licenses", args.prefix)
        with (
            tarfile.open(args.out, "w:xz", preset=4)
            if args.out.suffix == ".xz"
            else tarfile.open(args.out, "w:gz", compresslevel=3)
        ) as archive:
            archive.add(root, root.name, filter=without_origin)


if __name__ == "__main__":
    main()
