"""Tests that expect exact words translate with this model. Only tests of the bundled one's quality use that."""

from pathlib import Path

FRENCH = Path(__file__).with_name("models") / "fr-en"
