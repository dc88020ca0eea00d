"""The embedding model's files and their location. This module is fast to import."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


@dataclass(frozen=True, slots=True)
class ModelFile:
    """A file of the model. `path` is relative to the repository root."""

    path: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


TOKENIZER_FILE = ModelFile(
    "tokenizer.json", 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)
ONNX_FILE = ModelFile(
    "onnx/model_quantized.onnx",
    22_972_370,
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
MODEL_FILES = (TOKENIZER_FILE, ONNX_FILE)


def get_model_directory() -> Path:
    """Return the model's directory, which may not exist."""
    models_directory = (
        os.environ.get("PWS_MODEL_DIR") or user_cache_path("pws", appauthor=False) / "models"
    )
    return Path(models_directory).expanduser() / REPOSITORY.partition("/")[2]


def find_installed_model() -> Path | None:
    model_directory = get_model_directory()
    try:
        is_complete = all(
            (model_directory / file.name).stat().st_size == file.size for file in MODEL_FILES
        )
    except OSError:
        return None
    return model_directory if is_complete else None
