"""Takes the package and the general presets from the checkout, or from an unpacked sdist."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackageFromAbove(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        top = here if (here / "kerasmt").is_dir() else here.parent
        presets = {str(path): f"kerasmt/zoo/{path.name}" for path in top.glob("models/general_*")}
        build_data["force_include"] |= {str(top / "kerasmt"): "kerasmt"} | presets
