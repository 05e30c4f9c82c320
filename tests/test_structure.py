"""What keeps the source easy to follow."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("sayso", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "sayso.errors" in imports["sayso.io.atomic"]
    TopologicalSorter(imports).prepare()  # Its CycleError names a circle.
