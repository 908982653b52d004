"""The examples import only what later versions promise to keep."""

import ast

import pytest
from helpers import ROOT

import convnmt_plugin
from convnmt_plugin import toolkit

PUBLIC = {
    "convnmt_plugin": convnmt_plugin.__all__,
    "convnmt_plugin.toolkit": toolkit.__all__,
    "convnmt_plugin.registry": [""],
    "convnmt_plugin.registry.learn_lexicon": ["learn_lexicon"],
    "convnmt_plugin.nn.config": ["ModelConfig", "Vocabularies", "option"],
    "convnmt_plugin.nn.encoder_check": ["check_encoder"],
    "convnmt_plugin.nn.contract": ["Memory"],
    "convnmt_plugin.nn.convolution": ["windows"],
    "convnmt_plugin.nn.encoders": ["EmbeddingEncoder", "register_encoder"],
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)


@pytest.mark.parametrize("example", sorted(path.name for path in (ROOT / "examples").glob("[a-z]*")))
def test_an_example_imports_only_public_names(example):
    imported = {each for path in (ROOT / "examples" / example).rglob("*.py") for each in imports_of(path)}
    ours = {(module, name) for module, name in imported if module.startswith("convnmt_plugin")}
    assert not {(module, name) for module, name in ours if name not in PUBLIC.get(module, [])}
