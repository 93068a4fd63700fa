"""Checks each `record["key"]` against the record's layout, without running the code.

An expression stands for a list of what it may be: layouts (with a shape, for an array of records),
classes (also for a list of them), and tuples of such lists. It is empty where nothing is known.
"""

import ast
import functools
import inspect
import sys
import types
import typing
from collections.abc import Iterable, Sequence

import numpy as np

from quadsim_ros.kernel import Record, Records

DECORATORS = {"kernel", "view_kernel", "entry", "fixed_entry"}

_problems = {}  # by module
_assigned = {}  # what `self.name` stands for, by class and name


def problems_in(module):
    """Lines of the form "module:line: what is wrong"."""
    if module not in _problems:
        _problems[module] = []
        _Reader(module, _problems[module])
    return _problems[module]


def _kinds(annotation):
    """What an evaluated annotation stands for."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _arrays(arguments) if arguments[0] == Records else _layouts(arguments)
    if origin is tuple and ... not in arguments:
        return [tuple(map(_kinds, arguments))]
    if origin in (
        typing.Union,
        types.UnionType,
        typing.ClassVar,
        type,
        tuple,
        list,
        Sequence,
        Iterable,
    ):
        return [kind for each in arguments for kind in _kinds(each)]
    is_class = origin is None and isinstance(annotation, type)
    return [annotation] if is_class and annotation not in (Record, type(None)) else []


def _layouts(kinds):
    return [kind.base for kind in kinds if isinstance(kind, np.dtype) and kind.base.names]


def _arrays(kinds):
    return [np.dtype((each, (1,))) for each in _layouts(kinds)]


def _is_array(kind):
    return isinstance(kind, np.dtype) and bool(kind.shape)


def _elements(kinds):
    """Of an array of records, or of a list of our objects."""
    classes = [kind for kind in kinds if isinstance(kind, type) and not _parts(kind)]
    return _layouts(filter(_is_array, kinds)) + classes


def _returned(function):
    return _kinds(getattr(inspect.unwrap(function), "__annotations__", {}).get("return"))


def _attribute(kind, name):
    """From a class's annotations, its properties, or what its methods assign to `self`."""
    for owner in kind.__mro__ if isinstance(kind, type) else ():
        member = vars(owner).get(name)
        if isinstance(member, property | functools.cached_property):
            return _returned(getattr(member, "fget", None) or member.func)
        if found := _kinds(inspect.get_annotations(owner).get(name)):
            return found
        if owner.__module__.startswith("quadsim_ros."):
            problems_in(sys.modules[owner.__module__])  # which fills in _assigned
        if found := _assigned.get((owner, name)):
            return found
    return []


def _parts(kind):
    """Those of a tuple or a NamedTuple."""
    if isinstance(kind, tuple):
        return kind
    return [_attribute(kind, name) for name in getattr(kind, "_fields", ())]


class _Reader:
    """Goes through a module's statements in the order in which they are written."""

    def __init__(self, module, problems):
        self._module, self._problems = module, problems
        self._class, self._in_kernel = None, False
        for statement in ast.parse(inspect.getsource(module)).body:
            self._names = {}  # locals; a global is looked up in the module
            self._follow(statement)

    def _complain(self, node, problem):
        self._problems.append(f"{self._module.__name__}:{node.lineno}: {problem}")

    def _global(self, node):
        """The value of a dotted name; None if it depends on a local."""
        if isinstance(node, ast.Name):
            return None if node.id in self._names else vars(self._module).get(node.id)
        if isinstance(node, ast.Attribute):
            return inspect.getattr_static(self._global(node.value), node.attr, None)
        return None

    def _annotation(self, node):
        try:
            return node and eval(ast.unparse(node).strip("'"), vars(self._module))
        except (NameError, TypeError):  # it is meant for the type checker alone
            return None

    def _bind(self, target, kinds):
        if isinstance(target, ast.Name):
            self._names[target.id] = kinds
        elif isinstance(target, ast.Tuple):
            fitting = [parts for parts in map(_parts, kinds) if len(parts) == len(target.elts)]
            for index, part in enumerate(target.elts):
                self._bind(part, [kind for parts in fitting for kind in parts[index]])
        elif isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self":
            _assigned[self._class, target.attr] = _assigned.get((self._class, target.attr)) or kinds
        else:
            self._follow(target)

    def _follow(self, node):
        """Check a node and all within it. Returns what an expression stands for."""
        match node:
            case ast.ClassDef():
                outer, self._class = self._class, vars(self._module).get(node.name)
                self._follow_all(node.body)
                self._class = outer
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node)
            case ast.Assign():
                kinds = self._follow(node.value)
                for target in node.targets:
                    self._bind(target, kinds)
            case ast.AnnAssign():
                kinds = self._follow(node.value) if node.value else []
                self._bind(node.target, _kinds(self._annotation(node.annotation)) or kinds)
            case ast.NamedExpr():
                self._bind(node.target, kinds := self._follow(node.value))
                return kinds
            case ast.For() | ast.comprehension():
                self._bind(node.target, self._items(node.iter))
                self._follow_all(node.body + node.orelse if isinstance(node, ast.For) else node.ifs)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                self._follow_all([*node.generators, node.elt])
            case ast.DictComp():
                self._follow_all([*node.generators, node.key, node.value])
            case ast.Name():
                return self._names.get(node.id, [])
            case ast.Constant(value=str()):
                return [str]
            case ast.Tuple():
                return [tuple(map(self._follow, node.elts))]
            case ast.IfExp():
                self._follow(node.test)
                return self._follow(node.body) + self._follow(node.orelse)
            case ast.BoolOp():
                return self._follow_all(node.values)
            case ast.Attribute():
                return [k for each in self._follow(node.value) for k in _attribute(each, node.attr)]
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call():
                return self._call(node)
            case _:
                self._follow_all(ast.iter_child_nodes(node))
        return []

    def _follow_all(self, nodes):
        return [kind for node in nodes for kind in self._follow(node)]

    def _function(self, node):
        outer = self._names, self._in_kernel
        decorators = {ast.unparse(each) for each in getattr(node, "decorator_list", ())}
        self._names, self._in_kernel = dict(self._names), outer[1] or bool(decorators & DECORATORS)
        for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
            annotation = self._annotation(parameter.annotation)
            if self._in_kernel and (annotation is Record or annotation is Records):
                self._complain(parameter, f"{parameter.arg} has no layout")
            is_self = parameter.arg == "self" and self._class
            self._names[parameter.arg] = [self._class] if is_self else _kinds(annotation)
        self._follow_all(node.body if isinstance(node.body, list) else [node.body])
        self._names, self._in_kernel = outer

    def _items(self, node):
        """What a loop over this expression yields."""
        match node:
            case ast.Call(func=ast.Name(id="enumerate"), args=[rows, *_]):
                return [([], self._items(rows))]
            case ast.Call(func=ast.Name(id="zip")):
                return [tuple(map(self._items, node.args))]
            case ast.Tuple():
                return self._follow_all(node.elts)
        return _elements(self._follow(node))

    def _subscript(self, node):
        kinds, index = self._follow(node.value), self._follow(node.slice)
        layouts = _layouts(kinds)
        match node.slice:
            case ast.Constant(value=str(key)):
                fields = [each[key] for each in layouts if key in each.names]
                if layouts and not fields:
                    self._complain(node, f"{ast.unparse(node.value)} has no field {key!r}")
                if not layouts and self._in_kernel:
                    self._complain(node, f"the layout of {ast.unparse(node.value)} is unknown")
            case _ if any(kind is str for kind in index):  # it may be any of the fields
                fields = [each[name] for each in layouts for name in each.names]
            case ast.Slice():
                return _arrays(kinds)
            case ast.Constant(value=int(place)):
                tuples = [parts for parts in map(_parts, kinds) if len(parts) > place]
                return [k for parts in tuples for k in parts[place]] or layouts or _elements(kinds)
            case _:
                return _elements(kinds)
        return _arrays(fields) if any(map(_is_array, kinds)) else fields

    def _call(self, node):
        owners = self._follow(
            node.func.value if isinstance(node.func, ast.Attribute) else node.func
        )
        arguments = [self._follow(each) for each in node.args]
        self._follow_all(node.keywords)
        callee, method = self._global(node.func), getattr(node.func, "attr", "")
        if callee in (np.zeros, np.empty, np.array, np.frombuffer):
            named = [*node.args[1:], *(keyword.value for keyword in node.keywords)]
            return _arrays(map(self._global, named))
        if method == "copy":
            return owners
        if isinstance(callee, type):
            return [callee]
        if isinstance(function := inspect.unwrap(callee), types.FunctionType):
            self._check_arguments(node, function, arguments)
            return _returned(function)
        methods = [getattr(owner, method, None) for owner in owners if isinstance(owner, type)]
        return [kind for each in methods for kind in _returned(each)]

    def _check_arguments(self, node, function, arguments):
        """A wrong annotation would let the keys of another layout pass."""
        if any(isinstance(each, ast.Starred) for each in node.args):
            return
        for name, given in zip(function.__code__.co_varnames, arguments, strict=False):
            wanted, given = _layouts(_kinds(function.__annotations__.get(name))), _layouts(given)
            fits = (_has_fields_of(one, other) for one in given for other in wanted)
            if wanted and given and not any(fits):
                self._complain(node, f"{function.__name__} takes another layout as {name}")


def _has_fields_of(given, wanted):
    return all(name in given.names and given[name] == wanted[name] for name in wanted.names)
