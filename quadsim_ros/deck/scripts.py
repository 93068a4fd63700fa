"""Runs a script of this package in the page."""

import json
from html import escape
from importlib import resources


def script_html(name: str, **constants: str) -> str:
    """viser has no way to add a script, and a <script> in its HTML is inert. A handler runs."""
    lines = [f"const {key} = {json.dumps(value)};" for key, value in constants.items()]
    script = "\n".join([*lines, resources.files(__package__).joinpath(name).read_text("utf-8")])
    return f'<style onload="{escape(script)}"></style>'
