"""MinHash sketches: texts with long common passages share many hashes."""

import struct
from hashlib import blake2b
from zlib import crc32

from pws_desktop.text.tokenizer import tokenize_stems

# Shorter texts are mostly notices and captions, which do not identify a page.
MIN_SKETCH_WORDS = 25
# A third of a text shares about ten hashes with the whole, and very rarely fewer than this.
MIN_SHARED_HASHES = 5
# A true duplicate shares more hashes than pages of one template, so it ranks in the top few.
MAX_DUPLICATE_CANDIDATES = 3
_SKETCH_SIZE = 32
# Long enough that common phrases rarely fill a shingle.
_SHINGLE_WORDS = 8
_MIXER_BYTES = 4 * (_SHINGLE_WORDS - 1)
_MIXER = int.from_bytes(blake2b(digest_size=_MIXER_BYTES).digest()) | 1


def compute_sketch(text: str) -> tuple[int, ...]:
    return compute_sketch_from_stems(" ".join(tokenize_stems(text)))


def compute_sketch_from_stems(stemmed: str) -> tuple[int, ...]:
    """Hash the first shingles in a fixed pseudorandom order (Broder's sketch)."""
    words = stemmed.encode().split()
    if len(words) < MIN_SKETCH_WORDS:
        return ()
    ranks = _compute_shingle_ranks(words)
    leading_bytes = ranks[3::4]
    shingles: dict[bytes, bytes] = {}
    # Only shingles that can rank among the first are materialized.
    for leading in range(256):
        start = leading_bytes.find(leading)
        while start >= 0:
            shingle = b" ".join(words[start : start + _SHINGLE_WORDS])
            shingles[shingle] = ranks[4 * start : 4 * start + 4][::-1]
            start = leading_bytes.find(leading, start + 1)
        if len(shingles) >= _SKETCH_SIZE:
            break
    # A rank is cheap enough to compute for every shingle, but too short to identify one.
    return tuple(map(_hash_shingle, sorted(shingles, key=shingles.__getitem__)[:_SKETCH_SIZE]))


def _compute_shingle_ranks(words: list[bytes]) -> bytes:
    """Return four pseudorandom bytes per shingle, little-endian.

    The words' checksums are the digits of one big integer. Multiplying it mixes each digit with the
    seven before it, for all shingles at once. Earlier digits add only a carry in the low bits.
    """
    digits = struct.pack(f"<{len(words)}I", *map(crc32, words))
    product = int.from_bytes(digits, "little") * _MIXER
    mixed = product.to_bytes(len(digits) + _MIXER_BYTES, "little")
    return mixed[_MIXER_BYTES : len(digits)]


def _hash_shingle(shingle: bytes) -> int:
    return int.from_bytes(blake2b(shingle, digest_size=8).digest(), signed=True) >> 1
