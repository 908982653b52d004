"""A registered encoder may have settings of its own, which join those of the model that uses it."""

from __future__ import annotations

from dataclasses import Field, asdict, fields, make_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

from convnmt_plugin.nn.config import PRESETS, FastConfig, ModelConfig, TowerConfig, flag_of, option

Config = TypeVar("Config", bound=TowerConfig)
OPTIONS: dict[str, dict[str, Field]] = {}
"""These are the settings of each encoder that has some, by the encoder's name."""


def add_options(encoder: str, options: dict[str, Field]) -> None:
    """Note the settings of an encoder. Raise ValueError for one that cannot be a flag."""
    taken = {each.name for config in (ModelConfig, FastConfig) for each in fields(config)}
    for name, each in options.items():
        if not isinstance(each, Field) or "help" not in each.metadata:
            raise ValueError(f'Declare {name} as option(DEFAULT, "its help"), from convnmt_plugin.nn.config.')
        if name in taken:
            raise ValueError(f"{flag_of(name)} exists already. Read config.{name}, or choose another name.")
        if type(each.default) not in (int, float, str) and each.default is not False:
            raise ValueError(f"The default of {name} must be a number, a text, or False for a switch.")
        if any(type(other[name].default) is not type(each.default) for other in OPTIONS.values() if name in other):
            raise ValueError(f"Another encoder has {flag_of(name)}, with values of another type.")
    if options:
        OPTIONS[encoder] = options


def with_options(config: Config, encoder: str | None) -> Config:
    """Return `config` with the settings of `encoder` added, at their defaults."""
    if encoder not in OPTIONS:
        return config
    base: Any = type(config)
    return _class_with_options(base, encoder)(**asdict(config))


def config_of(architecture: str, settings: dict[str, Any]) -> TowerConfig:
    """Make a translator's config of its architecture's name and its stored settings."""
    return replace(with_options(PRESETS[architecture], settings.get("encoder_type")), **settings)


@lru_cache(maxsize=None)
def _class_with_options(base: Any, encoder: str) -> Any:
    added = [
        (name, type(each.default), option(each.default, **each.metadata)) for name, each in OPTIONS[encoder].items()
    ]
    return make_dataclass(base.__name__, added, bases=(base,), frozen=True)
