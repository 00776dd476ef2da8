"""Real files of each format, from Debian's packages and from source archives on PyPI."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from lxml import etree

DEBIAN = """
androguard calligrawords-data ceph-mgr-dashboard cxxtest debian-history debian-policy
developers-reference faust-common finalcif fonts-texgyre-math fp-units-castle-game-engine
gitinspector golang-github-gabriel-vasile-mimetype-dev jfractionlab jverein libevas-loaders
libgdata-tests libgluegen2-build-java libgradle-android-plugin-java-doc libgrpc-java
libjs-jquery-i18n-properties libmxml-dev libreoffice-canzeley-client libsfml-doc limnoria
live-manual-epub live-manual-odf mailman3 mediawiki mkdocs-doc node-yargs openscenegraph-examples
php-horde-core php-horde-imp php-horde-nag php-symfony-form php-symfony-security-core
php-symfony-validator pique-doc plover pocl-tests python3-django-horizon python3-relatorio
python3-wtforms q2-types r-cran-officer r-cran-openxlsx r-cran-readxl r-cran-vroom redmine
ruby-actionview ruby-activemodel ruby-activerecord ruby-activesupport ruby-carrierwave ruby-devise
ruby-doorkeeper ruby-gettext ruby-grape ruby-ice-cube ruby-liquid ruby-responders ruby-sidekiq
ruby-will-paginate safeeyes samhain schleuder setzer shutter snmptt swig4.0-examples thonny
tuxguitar ubuntu-packaging-guide-epub uima-examples vagrant vtk9-examples writer2latex xlsx2csv
""".split()  # noqa: SIM905
PYPI = ("python-docx", "python-pptx", "webvtt-py", "pysrt", "pysubs2", "srt")
PATTERNS = {
    "HTML": "*.html",
    "Markdown": "*.md",
    "EPUB": "*.epub",
    "Word": "*.docx",
    "PowerPoint": "*.pptx",
    "OpenDocument": "*.odt",
    "CSV": "*.csv",
    "TSV": "*.tsv",
    "Excel": "*.xlsx",
    "PO": "*.pot",
    "XLIFF": "*.xlf",
    "JSON": "en.json",
    "YAML": "en.yml",
    "Android": "strings.xml",
    "Java properties": "*.properties",
    "SRT": "*.srt",
    "WebVTT": "*.vtt",
}
MOST_FILES, MOST_BYTES = 40, 1_000_000


def fetch(folder: Path) -> None:
    """Once. Nothing is installed."""
    if (folder / "whole").exists():
        return
    (archives := folder / "archives").mkdir(parents=True, exist_ok=True)
    subprocess.run(["apt-get", "download", "-qq", *DEBIAN], cwd=archives, check=True)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary"]
    subprocess.run([*pip, ",".join(PYPI), *PYPI], cwd=archives, check=True)
    for archive in sorted(archives.iterdir()):
        (files := folder / "files" / archive.name.partition("_")[0]).mkdir(
            parents=True, exist_ok=True
        )
        if archive.suffix == ".deb":
            subprocess.run(["dpkg-deb", "--extract", archive, files], check=True)
        else:
            shutil.unpack_archive(archive, files, filter="data")
    shutil.rmtree(archives)
    (folder / "whole").touch()


def files(folder: Path, form: str) -> list[Path]:
    """In the order of their hashes, which favours none and leaves out copies."""
    found = (path for path in (folder / "files").rglob(PATTERNS[form]) if path.is_file())
    by_hash = {
        hashlib.sha256(path.read_bytes()).digest(): path
        for path in sorted(found)
        if 0 < path.stat().st_size <= MOST_BYTES
    }
    return [by_hash[key] for key in sorted(by_hash)][:MOST_FILES]


def copied(path: Path, scratch: Path) -> Path:
    """Under a name that states no language. An XLIFF file loses its translations."""
    copy = Path(shutil.copyfile(path, scratch / f"source{path.suffix}"))
    if path.suffix == ".xlf":
        tree = etree.parse(copy)
        etree.strip_elements(tree, "{*}target")
        etree.strip_attributes(tree, "target-language")
        tree.write(copy, encoding="UTF-8")
    return copy
