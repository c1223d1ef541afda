"""The `kinpath` program. What only the owner of a process may decide is decided here, and nowhere in the library."""

import os
import sys
from importlib import import_module

from kinpath.cli import main


def run() -> None:
    # OpenMP reads this once, as torch loads. Its threads otherwise spin, which beside other work starves them all.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    main(prog_name="kinpath", obj=_import_bare_driver)


class _WithoutArrays:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name in ("numpy", "pandas", "pyarrow"):
            raise ModuleNotFoundError(name=name)


def _import_bare_driver() -> None:
    """The driver imports these libraries where it finds them, which takes longer than all the rest of a question."""
    sys.meta_path.insert(0, _WithoutArrays)
    try:
        import_module("neo4j")
    finally:
        sys.meta_path.remove(_WithoutArrays)


if __name__ == "__main__":
    run()
