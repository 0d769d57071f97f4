"""Sentence embeddings computed in this process, with ONNX Runtime."""

import io
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchside.errors import BadSettings, Unavailable

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

FILES = ("tokenizer.json", "onnx/model.onnx")
MAX_TOKENS = 256
_BATCH = 32
# The default model's ONNX export, at the revision that the reader's thresholds were set on.
_PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
}

OnProgress = Callable[[float, float | None], None]


class LocalEmbedder:
    """`model` is a Hugging Face name or a folder, with the files in `FILES`. Token vectors are averaged."""

    def __init__(self, model: str, cache: Path | None = None) -> None:
        self._model = model
        self._cache = cache
        self._lock = threading.Lock()
        self._loaded: tuple[CompiledTokenizer, Any] | None = None

    def warm(self, on_progress: OnProgress | None = None) -> None:
        """Fetch and load now. `on_progress` gets the bytes done and expected of each download."""
        self._load(on_progress)
        self.embed(["ready"])

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        import numpy as np
        from tokenizers import Padding, Truncation

        tokenizer, session = self._load()
        vectors: dict[str, list[float]] = {}
        # Texts of like length share a batch, so that little of it is padding.
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            encoded = tokenizer.encode_batch(
                [text.encode(errors="replace").decode() for text in batch],
                padding=Padding(),
                truncation=Truncation(MAX_TOKENS),
            )
            inputs = {
                "input_ids": np.array([each.ids for each in encoded], dtype=np.int64),
                "attention_mask": np.array([each.attention_mask for each in encoded], dtype=np.int64),
                "token_type_ids": np.array([each.type_ids for each in encoded], dtype=np.int64),
            }
            tokens = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]
            sums = (tokens * inputs["attention_mask"][:, :, None]).sum(axis=1)
            vectors.update(zip(batch, (sums / np.linalg.norm(sums, axis=1, keepdims=True)).tolist(), strict=True))
        return [vectors[text] for text in texts]

    def _load(self, on_progress: OnProgress | None = None) -> "tuple[CompiledTokenizer, Any]":
        with self._lock:
            if self._loaded is None:
                # ONNX Runtime reports usage to its maker unless this is set before it loads.
                os.environ["ORT_DISABLE_TELEMETRY"] = "1"
                import onnxruntime
                from tokenizers import Tokenizer

                vocabulary, weights = self._files(on_progress)
                options = onnxruntime.SessionOptions()
                options.enable_cpu_mem_arena = False  # The arena would keep the largest batch's memory for good.
                options.add_session_config_entry("session.intra_op.allow_spinning", "0")
                try:
                    session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
                    self._loaded = Tokenizer.from_file(vocabulary).compile(), session
                except Exception as error:
                    raise BadSettings(f"Could not load the embedding model in {vocabulary.parent}: {error}") from error
            return self._loaded

    def _files(self, on_progress: OnProgress | None) -> list[Path]:
        folder = Path(self._model).expanduser()
        if folder.is_dir() or folder.is_absolute():
            if missing := [name for name in FILES if not (folder / name).is_file()]:
                raise BadSettings(f"BENCHSIDE_EMBEDDING_MODEL: {folder} has no {' or '.join(missing)}.")
            return [folder / name for name in FILES]
        try:
            return [self._from_hub(name, on_progress) for name in FILES]
        except Exception as error:
            reason = " ".join(str(error.__cause__ or error).split())
            raise Unavailable(
                f"Could not download the embedding model {self._model}: {reason} "
                f"(BENCHSIDE_EMBEDDING_MODEL may instead name a folder that holds {' and '.join(FILES)})."
            ) from error

    def _from_hub(self, name: str, on_progress: OnProgress | None) -> Path:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import try_to_load_from_cache

        repository, revision = _PINNED.get(self._model, (self._model, None))
        cache = self._cache / "models" if self._cache else None
        if isinstance(found := try_to_load_from_cache(repository, name, cache, revision), str):
            return Path(found)

        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO())

            def display(self, *args: Any, **options: Any) -> None:
                if on_progress:
                    on_progress(self.n, self.total)

        path = Path(hf_hub_download(repository, name, revision=revision, cache_dir=cache, tqdm_class=Bar))
        blob = path.resolve()
        for killed in blob.parent.glob(f"{blob.name}.*.incomplete"):
            killed.unlink(missing_ok=True)
        return path
