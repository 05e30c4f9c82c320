"""What keeps the source easy to follow."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import sayso

SOURCE = Path(sayso.__file__).parent


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("sayso", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "sayso.errors" in imports["sayso.io.atomic"]
    TopologicalSorter(imports).prepare()  # Its CycleError names a circle.


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for path in sorted(SOURCE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path.relative_to(SOURCE).as_posix())
    assert places["Record"] == ["records.py"]
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
