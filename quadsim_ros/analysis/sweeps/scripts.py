"""A user's Python file takes along the modules beside it, and starts afresh in every flight."""

import ast
import contextlib
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.formats.new_file import naming
from quadsim_ros.formats.text import read_bytes

Folder = dict[Path, bytes]  # by the path below the script's folder


def pack_scripts(scripts: Sequence[Path], patterns: Sequence[str]) -> dict[Path, Folder]:
    """Each with what it needs. A pattern must match a file beside one of them."""
    folders = dict.fromkeys(script.resolve().parent for script in scripts)
    for pattern in patterns if scripts else ():
        if not any(path.is_file() for folder in folders for path in folder.glob(pattern)):
            places = " or ".join(map(str, folders))
            raise InputError(f'files: nothing in {places} matches "{pattern}"')
    return {script: _pack(script, patterns) for script in scripts}


def _pack(script: Path, patterns: Sequence[str]) -> Folder:
    """The script, what it imports from its folder, and the files that match a pattern."""
    folder, packed = script.resolve().parent, {}
    waiting = [script.resolve()]
    waiting += [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]
    while waiting:
        path = waiting.pop()
        if (name := path.relative_to(folder)) in packed:
            continue
        packed[name] = read_bytes(path)
        for module in _imports(packed[name]) if path.suffix == ".py" else ():
            waiting += [*folder.glob(f"{module}.py"), *folder.glob(f"{module}/**/*.py")]
    return packed | {Path(script.name): script.read_bytes()}  # it may be a link


def _imports(source: bytes) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError):  # the flight that imports it will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


@contextlib.contextmanager
def unpacked(scripts: Mapping[Path, Folder], seed: int) -> Iterator[dict[Path, Path]]:
    """Yields where each script now is. Its modules are forgotten afterwards, with their state."""
    if not scripts:
        yield {}
        return
    search_path, modules = list(sys.path), set(sys.modules)
    random.seed(seed)
    np.random.seed(seed % 2**32)
    with tempfile.TemporaryDirectory(prefix="quadsim-") as name:
        root, places = Path(name).resolve(), {}
        for number, (script, files) in enumerate(scripts.items()):
            folder = root / str(number)
            places[script] = folder / script.name
            for path, content in files.items():
                with naming(folder / path):
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).write_bytes(content)
        try:
            yield places
        finally:
            own = [module for module in sys.modules.keys() - modules if _is_in(root, module)]
            for module in own:
                del sys.modules[module]
            sys.path[:] = search_path
            for place in [p for p in sys.path_importer_cache if p.startswith(str(root))]:
                del sys.path_importer_cache[place]


def _is_in(root: Path, module: str) -> bool:
    spec = getattr(sys.modules[module], "__spec__", None)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return any(str(place).startswith(str(root)) for place in places)
