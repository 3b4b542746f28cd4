"""The starter model, used until the owner has trained one. MODEL_CARD.md describes it."""

from pathlib import Path

STARTER_PATH = Path(__file__).with_name("starter.model")
