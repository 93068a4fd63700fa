"""rclpy's private parts differ between distributions, so one folder keeps all use of them."""

import ast

from harness import ROOT

NODES = ROOT / "quadsim_ros" / "nodes"


def uses_internals(path):
    """By an import of rclpy.impl or of a private name, or by the handle of an entity."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Attribute) and node.attr == "handle":
            return True
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if parts[0] == "rclpy" and any(p == "impl" or p[0] == "_" for p in parts):
                    return True
    return False


def test_only_nodes_support_uses_rclpys_internals():
    paths = [*NODES.rglob("*.py"), NODES.with_name("actions.py")]
    assert {path.parent for path in paths if uses_internals(path)} == {NODES / "support"}
