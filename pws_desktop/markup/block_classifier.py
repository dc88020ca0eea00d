"""Scores blocks with two small neural networks. The second sees the first's scores of the context.

`tests/benchmarks/main_text.py --fit` writes the weights.
"""

from functools import cache

import msgspec
import numpy as np
from msgspec import Struct, field

from pws_desktop.core.paths import RESOURCES_DIRECTORY
from pws_desktop.markup.block_features import (
    CONTEXT_FEATURE_NAMES,
    FEATURE_NAMES,
    BlockFeatures,
    Matrix,
)

WEIGHTS_PATH = RESOURCES_DIRECTORY / "block_classifier.json"
# An article's body is the main text without its headline, byline, captions and teasers.
OUTPUT_NAMES = ("main_text", "article_body")
STAGE_INPUT_NAMES = (FEATURE_NAMES, (*FEATURE_NAMES, *CONTEXT_FEATURE_NAMES))

# The hidden weights and biases, then the output weights and biases.
type Network = tuple[Matrix, Matrix, Matrix, Matrix]


class StoredNetwork(Struct, frozen=True):
    """A network's weights, by the name of the feature or the output that they connect to."""

    input_weights: dict[str, list[float]] = field(name="input_weights")
    hidden_biases: list[float] = field(name="hidden_biases")
    output_weights: dict[str, list[float]] = field(name="output_weights")
    output_biases: dict[str, float] = field(name="output_biases")


def score_blocks(features: BlockFeatures, networks: list[Network] | None = None) -> Matrix:
    """Return each block's probability of each class in `OUTPUT_NAMES`."""
    first, second = networks or _load_networks()
    return apply_network(second, append_context(features, first))


def append_context(features: BlockFeatures, first_network: Network) -> Matrix:
    scores = apply_network(first_network, features.matrix)[:, 0]
    return np.hstack([features.matrix, features.compute_context(scores)])


def apply_network(network: Network, inputs: Matrix) -> Matrix:
    input_weights, hidden_biases, output_weights, output_biases = network
    logits = np.maximum(inputs @ input_weights + hidden_biases, 0) @ output_weights + output_biases
    probabilities: Matrix = 0.5 + 0.5 * np.tanh(logits / 2)
    return probabilities


@cache
def _load_networks() -> list[Network]:
    stages = msgspec.json.decode(WEIGHTS_PATH.read_bytes(), type=list[StoredNetwork])
    return [
        (
            np.array([stage.input_weights[name] for name in input_names], np.float32),
            np.array(stage.hidden_biases, np.float32),
            np.array([stage.output_weights[name] for name in OUTPUT_NAMES], np.float32).T,
            np.array([stage.output_biases[name] for name in OUTPUT_NAMES], np.float32),
        )
        for stage, input_names in zip(stages, STAGE_INPUT_NAMES, strict=True)
    ]
