"""Where the model lies, and the one download that pincerfs ever makes. Only `hints download` starts it."""

import os
from pathlib import Path

from twin.errors import Problem

REPOSITORY = "distilbert/distilbert-base-cased-distilled-squad"
MEGABYTES = 261
SHA256 = {
    "model.safetensors": "f198de8ef6e40aeccd6eaa86e34dde73c3bb4bf0e54003cd182a18c29a1811db",
    "tokenizer.json": "a17c4dbf7a87e1789a01d3e17ad6cb6dd716c883d0e82fcd11eb525ece122e3e",
}


def model_folder() -> Path:
    """Not in the cache, which is sealed from every sandbox, the reader's too."""
    data = os.environ.get("XDG_DATA_HOME", "")
    return Path(data if os.path.isabs(data) else Path.home() / ".local/share", "pincerfs/span-model")


def download() -> None:
    """The folder appears whole and checked, or not at all."""
    import hashlib
    import shutil
    import tempfile

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
    from huggingface_hub import hf_hub_download

    model_folder().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=model_folder().parent) as scratch:
        fetched = Path(scratch, "model")
        for name, expected in SHA256.items():
            try:
                hf_hub_download(REPOSITORY, name, local_dir=fetched)
            except Exception as error:
                cause = str(error).strip().partition("\n")[0]
                raise Problem(f"cannot download {name} of {REPOSITORY}: {cause}") from error
            with open(fetched / name, "rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                    raise Problem(f"{name} of {REPOSITORY} is not the file that pincerfs was tested with")
        shutil.rmtree(model_folder(), ignore_errors=True)
        fetched.rename(model_folder())
