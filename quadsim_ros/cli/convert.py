"""Write an SDF or a URDF as a vehicle or a world file of ours, to edit."""

import argparse
import os
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_DOCUMENT_BYTES
from quadsim_ros.formats.new_file import write_file
from quadsim_ros.formats.other_formats import refuse_other_format
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.formats.text import check_file
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.specs.conversion import as_yaml
from quadsim_ros.specs.sdf.kinds import kind_of_description
from quadsim_ros.specs.sdf.lookup import find_description
from quadsim_ros.stack.signals import StopRequest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `quadsim convert`."""
    add = parser.add_argument
    add("file", metavar="FILE", help="an SDF, a URDF, a model's folder, or model://NAME")
    add("-o", "--output", metavar="YAML", help="a new file; by default NAME.yaml, here")
    add("--as", dest="kind", choices=("vehicle", "world"), help="by default, by what it holds")


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Write the file, whole or not at all. Returns the exit status."""
    if (path := find_description(options.file)) is None:
        given = expand_home(Path(options.file))
        if os.path.isdir(given):  # noqa: PTH112  Path's raises for a name that is too long
            raise InputError(f"{given}: is a folder with no model.config and no model.sdf")
        check_file(given, MAX_DOCUMENT_BYTES)
        refuse_other_format(given)
        raise InputError(f"{given}: is no SDF and no URDF, and only those are converted")
    name = path.absolute().parent.name if path.stem == "model" else path.stem
    output = options.output or f"{name}.yaml"
    check_new_path("--output", output)
    target = expand_home(Path(output))
    if target.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--output: {output} will hold YAML, so end its name with .yaml")
    kind = options.kind or kind_of_description(path)
    text = as_yaml(path, kind, target.parent)
    stop.defer()  # so that no draft is left
    write_file(target, text)
    print(f"wrote the {kind} to {target}")
    return 0
