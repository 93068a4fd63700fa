"""Runs a script of this package in the page."""

import json
from html import escape
from importlib import resources


def script_html(name: str, **constants: str) -> str:
    """HTML that runs a script with these constants, from a handler: viser ignores a <script>."""
    lines = [f"const {key} = {json.dumps(value)};" for key, value in constants.items()]
    script = "\n".join([*lines, resources.files(__package__).joinpath(name).read_text("utf-8")])
    return f'<style onload="{escape(script)}"></style>'
