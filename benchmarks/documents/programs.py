"""Whether a program that is not kerasmt accepts a file."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import html5lib
from lxml import etree

from benchmarks.documents import parsers

SCHEMAS = Path("/usr/share/php/Symfony/Component/Translation/Resources/schemas")
ICU = [
    "/usr/bin/python3",
    "-c",
    "import icu,json,sys; print(json.dumps(list(map(\n"
    "lambda each: icu.MessageFormat(each[0], icu.Locale(each[1])).format(\n"
    "list(each[2]), list(map(icu.Formattable, each[2].values()))), json.load(sys.stdin)))))",
]


def _succeeds(*command: Any) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def formatted_by_icu(cases: list[tuple[str, str, dict[str, Any]]]) -> list[str]:
    """Each case is a message, a language and the arguments."""
    done = subprocess.run(ICU, input=json.dumps(cases), capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def passes_msgfmt(path: Path) -> bool:
    return _succeeds("msgfmt", "--check", "--use-fuzzy", "--output-file=-", path)


def fits_the_xliff_schema(path: Path) -> bool:
    class Local(etree.Resolver):
        def resolve(self, url: str, name: str, context: Any) -> Any:
            own = SCHEMAS / ("xml.xsd" if "xml.xsd" in url else Path(url).name)
            return self.resolve_filename(str(own), context)

    tree, parser = etree.parse(path), etree.XMLParser()
    parser.resolvers.add(Local())
    name = "2.0" if tree.getroot().get("version") == "2.0" else "1.2-strict"
    schema = etree.XMLSchema(etree.parse(SCHEMAS / f"xliff-core-{name}.xsd", parser))
    return schema.validate(tree)


def opens_in_libreoffice(path: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(tempfile.gettempdir(), 'kerasmt-office').as_uri()}"
        _succeeds("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, path)
        return any(Path(folder).glob("*.pdf"))


def _html_errors(path: Path) -> int:
    (parser := html5lib.HTMLParser()).parse(path.read_text("utf-8-sig"))
    return len(parser.errors)


def faults(path: Path) -> int:
    """How many the program for its format finds."""
    checks = {".po": passes_msgfmt, ".xlf": fits_the_xliff_schema}
    checks |= dict.fromkeys((".docx", ".pptx", ".odt", ".xlsx"), opens_in_libreoffice)
    if path.suffix == ".html":
        return _html_errors(path)
    if path.suffix in checks:
        return int(not checks[path.suffix](path))
    try:
        parsers.parsed(path)
    except Exception:
        return 1
    return 0
