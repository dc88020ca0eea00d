"""Computes sentence embeddings of English text."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.interests import QueryEmbedding
from pws_desktop.text.model_files import ONNX_FILE, TOKENIZER_FILE
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import fold_text, tokenize_words
from pws_desktop.text.vectors import serialize_embedding

# Covers the title and the first sentences. On both benchmarks, 256 takes twice as long and ranks no
# better.
MAX_TOKENS = 128
_MAX_CHARACTERS = 8 * MAX_TOKENS

# These four were tuned on the 26 languages of the Debian handbook.
_MIN_LATIN_RATIO = 0.8
_MIN_MARKER_RATIO = 0.05
_MIN_VOCABULARY_COVERAGE = 0.6
_MIN_WORDS_FOR_DETECTION = 4
# Frequent in English and, unlike "in", "is" and "was", absent from related languages.
_ENGLISH_MARKERS = frozenset(
    {"the", "and", "of", "with", "that", "this", "from", "which", "you", "it"}
)
# Shorter words of any language are in the model's vocabulary by chance.
_MIN_CONTENT_WORD_LENGTH = 4
# The tokenizer splits unknown words into subwords. Two often form a real word; more rarely do.
_COVERAGE_BY_SUBWORD_COUNT = {1: 1.0, 2: 0.5}
_SURROGATES = re.compile("[\ud800-\udfff]")


class Embedder:
    """The loaded embedding model. It is thread-safe, and each call uses one core."""

    def __init__(self, model_directory: Path) -> None:
        # Imported lazily, so that commands that do not use the model start faster.
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(model_directory / TOKENIZER_FILE.name)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(model_directory / ONNX_FILE.name), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise PwsError(
                _("The model in {folder} is damaged. Install it again.").format(
                    folder=model_directory
                )
            ) from error

    def embed_page(self, title: str, text: str) -> bytes | None:
        """Return a page's embedding, or None if it is empty or not in English."""
        text = text.lstrip()[:_MAX_CHARACTERS]
        input_text = text if text.startswith(title) else f"{title}. {text}"
        return self._embed_text(input_text) if self.is_supported_language(input_text) else None

    def embed_query(self, text: str) -> QueryEmbedding | None:
        """Return the embedding of a query or keywords, or None for a non-Latin script."""
        if not _is_latin(text):
            return None
        all_words = tokenize_words(text[:_MAX_CHARACTERS])
        content_words = [word for word in all_words if word not in STOP_WORDS]
        return QueryEmbedding(
            self._embed_text(text), self._compute_vocabulary_coverage(content_words)
        )

    def is_supported_language(self, text: str) -> bool:
        """Detect English by its function words or, for lists, by vocabulary coverage."""
        if not _is_latin(text):
            return False
        all_words = [word for word in tokenize_words(text[:_MAX_CHARACTERS]) if word.isalpha()]
        if sum(word in _ENGLISH_MARKERS for word in all_words) >= _MIN_MARKER_RATIO * len(
            all_words
        ):
            return True
        content_words = [word for word in all_words if len(word) >= _MIN_CONTENT_WORD_LENGTH]
        if len(content_words) < _MIN_WORDS_FOR_DETECTION:
            return True
        return self._compute_vocabulary_coverage(content_words) >= _MIN_VOCABULARY_COVERAGE

    def _compute_vocabulary_coverage(self, word_list: Sequence[str]) -> float:
        subword_counts = (
            len(self._tokenizer.encode(word, add_special_tokens=False).ids) for word in word_list
        )
        return fmean(
            [_COVERAGE_BY_SUBWORD_COUNT.get(count, 0.0) for count in subword_counts] or [0.0]
        )

    def _embed_text(self, text: str) -> bytes:
        # No batching: the model is quantized by the range of its whole input, so a batch would
        # change the embedding of each text in it.
        ids = self._tokenizer.encode(_SURROGATES.sub(" ", text[:_MAX_CHARACTERS])).ids
        tokens = np.array([ids], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        return serialize_embedding(self._session.run(None, inputs)[0][0].mean(axis=0))


def _is_latin(text: str) -> bool:
    letters = list(filter(str.isalpha, fold_text(text[:_MAX_CHARACTERS])))
    return bool(letters) and sum(map(str.isascii, letters)) >= _MIN_LATIN_RATIO * len(letters)
