import graphlib

import grimp

import kerasmt


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("kerasmt", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # which names any circle


def test_a_translator_has_few_ancestors_of_ours():
    ours = [each for each in kerasmt.Translator.__mro__ if each.__module__.startswith("kerasmt")]
    assert len(ours) <= 4
