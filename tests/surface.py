"""Prints every public name and flag. After adding one: python tests/surface.py > tests/samples/surface.txt"""

import argparse
import inspect


def flags_of(parser):
    positional = 0
    for action in parser._actions:
        positional += not action.option_strings
        for name in action.option_strings or [f"argument {positional}"]:
            yield name
            yield from (f"{name} {choice}" for choice in action.choices or ())


def python_names():
    import convnmt_plugin

    for name in convnmt_plugin.__all__:
        kind = getattr(convnmt_plugin, name)
        yield name
        yield from (f"{name}.{field}" for field in getattr(kind, "__annotations__", ()))
        for member in filter(lambda member: not member.startswith("_"), vars(kind)):
            yield f"{name}.{member}"
            if inspect.isroutine(method := getattr(kind, member)):
                for place, each in enumerate(inspect.signature(method).parameters.values()):
                    where = "by name" if each.kind == each.KEYWORD_ONLY else f"at {place}"
                    default = "" if each.default is each.empty else f"={each.default!r}"
                    yield f"{name}.{member}({each.name}{default}) {where}"


def commands():
    from convnmt_plugin.cli.main import build_parser

    top = build_parser()
    yield from (f"convnmt {flag}" for flag in flags_of(top))
    for name, parser in top._actions[-1].choices.items():
        yield from (f"convnmt {name} {flag}" for flag in flags_of(parser))


def registered():
    from fairseq import models, registry, tasks
    from fairseq.dataclass.utils import gen_parser_from_dataclass

    import convnmt_plugin.registry  # noqa: F401

    tables = {name: each["registry"] for name, each in registry.REGISTRIES.items()}
    for option, table in {**tables, "arch": models.ARCH_MODEL_REGISTRY, "task": tasks.TASK_REGISTRY}.items():
        for name, kind in table.items():
            if kind.__module__.startswith("convnmt_plugin"):
                parser = argparse.ArgumentParser(add_help=False)
                if settings := getattr(kind, "__dataclass", None):
                    gen_parser_from_dataclass(parser, settings())
                else:
                    kind.add_args(parser)
                yield from (
                    f"fairseq --{option.replace('_', '-')} {name} {flag}".strip() for flag in ["", *flags_of(parser)]
                )


def surface():
    return sorted({*python_names(), *commands(), *registered()})


if __name__ == "__main__":
    print(*surface(), sep="\n")
