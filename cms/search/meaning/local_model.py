"""A sentence-transformers model in ONNX form, run in this process. It needs the extra `semantic`."""

import json
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cms.core.errors import Unavailable

logger = logging.getLogger("remit.search")
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING, _LENGTH = "tokenizer.json", "1_Pooling/config.json", "sentence_bert_config.json"
_MOST_TOKENS = 512
_loading = threading.Lock()
_loaded: dict[str, "LocalModel"] = {}


class LocalModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        # Requests and other jobs need the other cores.
        options.intra_op_num_threads = 1
        weights = next(folder / name for name in _WEIGHTS if (folder / name).is_file())
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(
            min(_config(folder / _LENGTH).get("max_seq_length") or 256, _MOST_TOKENS)
        )
        self._tokenizer = tokenizer.compile()
        self._takes_first_token = bool(_config(folder / _POOLING).get("pooling_mode_cls_token"))

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One at a time: on one core a batch is no faster, and its padding would move the results a little."""
        import numpy

        vectors = []
        for text in texts:
            ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
            known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            [output] = self._session.run(None, {e.name: known[e.name] for e in self._session.get_inputs()})[0]
            if output.ndim == 2:
                output = output[0] if self._takes_first_token else output.mean(axis=0)
            vectors.append(output.tolist())
        return vectors


def local_model(name: str, *, wait: bool) -> LocalModel:
    """`name` is a folder, or a model on the Hugging Face hub."""
    if name not in _loaded:
        if not _loading.acquire(blocking=wait):
            raise Unavailable("The embedding model is still loading.")
        try:
            _loaded[name] = _loaded.get(name) or _load(name)
        finally:
            _loading.release()
    return _loaded[name]


def _load(name: str) -> LocalModel:
    try:
        folder = Path(name) if Path(name).is_dir() else _download(name)
        if not _is_whole(folder):
            raise Unavailable(
                f"`REMIT_EMBEDDING_MODEL` needs `{_WEIGHTS[0]}` and `{_TOKENIZER}` among its files."
            )
        return LocalModel(folder)
    except ImportError:
        raise Unavailable(
            "A local embedding model needs Remit's `semantic` extra: pip install '.[semantic]'."
        ) from None
    except Unavailable:
        raise
    except Exception as error:
        # The hub, the tokenizer and the runtime share no class of error.
        logger.warning("The embedding model could not be loaded: %s", error)
        raise Unavailable("`REMIT_EMBEDDING_MODEL` could not be loaded. The server's log says why.") from None


def _download(name: str) -> Path:
    """The hub is asked only once, so that a start needs no network and the weights never change unnoticed."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    if isinstance(kept := try_to_load_from_cache(name, _TOKENIZER), str) and _is_whole(Path(kept).parent):
        return Path(kept).parent
    files = [*_WEIGHTS, *(f"{each}_data" for each in _WEIGHTS), _TOKENIZER, _POOLING, _LENGTH]
    return Path(snapshot_download(name, allow_patterns=files))


def _is_whole(folder: Path) -> bool:
    return (folder / _TOKENIZER).is_file() and any((folder / name).is_file() for name in _WEIGHTS)


def _config(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
