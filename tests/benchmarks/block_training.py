"""Fits the block classifier to pages with labeled text. `main_text.py --fit` runs it."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from pws_desktop.markup.block_classifier import (
    OUTPUT_NAMES,
    STAGE_INPUT_NAMES,
    WEIGHTS_PATH,
    append_context,
)
from pws_desktop.markup.block_features import BlockFeatures

SHINGLE_SIZE = 4
# Chosen by cross-validation within the fitted half.
SETTINGS = {"hidden": 48, "steps": 1000, "decay": 0.25, "dropout": 0.2, "other_output": 0.25}
BATCH_SIZE = 512


@dataclass
class Example:
    features: BlockFeatures
    targets: np.ndarray
    weights: np.ndarray
    output_index: int


def split_words(text):
    return re.findall(r"\w+", text.lower())


def list_shingles(words):
    return list(zip(*(words[start:] for start in range(SHINGLE_SIZE)), strict=False))


def label_blocks(texts, label):
    """Return the share of each of `texts` that is in `label`."""
    shingle_counts = Counter(list_shingles(split_words(label)))
    line_counts = Counter(tuple(split_words(line)) for line in re.split(r"\n|\||: | - ", label))
    words_by_block = [tuple(split_words(text)) for text in texts]
    indexes_by_words = defaultdict(list)
    targets, counts = np.zeros(len(texts)), np.ones(len(texts), int)
    for index, words in enumerate(words_by_block):
        indexes_by_words[words].append(index)
        if shingles := list_shingles(words):
            targets[index] = np.mean([shingle in shingle_counts for shingle in shingles])
            counts[index] = max(1, min(shingle_counts[shingle] for shingle in shingles))
    # A text that is repeated, or too short to match, counts where the label's other text is.
    lengths = np.array([min(len(words), 30) for words in words_by_block])
    kernel = 0.7 ** np.abs(np.arange(-10, 11)) * (np.arange(-10, 11) != 0)
    support = np.convolve(targets * lengths, kernel)[10:-10]
    for words, indexes in indexes_by_words.items():
        indexes.sort(key=lambda index: -support[index])
        if len(words) < SHINGLE_SIZE:
            targets[[i for i in indexes[: line_counts[words]] if support[i] > 0.1]] = 1
        else:
            targets[indexes[counts[indexes[0]] :]] = 0
    return np.minimum(1.2 * targets, 1)


def build_example(layout, metadata, label, output_name):
    texts = [block.text for block in layout.blocks]
    word_counts = np.array([len(split_words(text)) for text in texts])
    # A block weighs what it can change in its page's F1, but no page dominates.
    weights = np.where(word_counts, word_counts + 2, 0) / (len(split_words(label)) + 100)
    weights /= max(1, weights.sum() / 4)
    features = BlockFeatures(layout, metadata)
    return Example(features, label_blocks(texts, label), weights, OUTPUT_NAMES.index(output_name))


def fit_network(matrices, examples, random):
    """Minimize the weighted cross-entropy with AdamW, and return the mean of the later iterates."""
    inputs = np.vstack(matrices)
    targets = np.concatenate([example.targets for example in examples]).astype(np.float32)
    weights = np.concatenate([example.weights for example in examples])
    # A label for one output is weaker evidence for the other.
    output_weights = np.full((len(inputs), len(OUTPUT_NAMES)), SETTINGS["other_output"], np.float32)
    own_outputs = np.concatenate([[e.output_index] * len(e.targets) for e in examples])
    output_weights[np.arange(len(inputs)), own_outputs] = 1
    means = np.average(inputs, axis=0, weights=weights).astype(np.float32)
    scales = np.sqrt(np.average((inputs - means) ** 2, axis=0, weights=weights)) + 0.15
    scales = scales.astype(np.float32)
    inputs = (inputs - means) / scales
    hidden_size, step_count = SETTINGS["hidden"], SETTINGS["steps"]
    shapes = [(inputs.shape[1], hidden_size), hidden_size, (hidden_size, 2), 2]
    parameters = [random.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    moments, variances, averages = ([np.zeros_like(p) for p in parameters] for _ in range(3))
    batches = random.choice(len(inputs), (step_count, BATCH_SIZE), p=weights / weights.sum())
    keep_rate = 1 - SETTINGS["dropout"]
    masks = (random.random((8 * BATCH_SIZE, inputs.shape[1])) < keep_rate) / np.float32(keep_rate)
    for step, batch in enumerate(batches, 1):
        offset = random.integers(7 * BATCH_SIZE)
        batch_inputs = inputs[batch] * masks[offset : offset + BATCH_SIZE]
        hidden = np.maximum(batch_inputs @ parameters[0] + parameters[1], 0)
        outputs = 0.5 + 0.5 * np.tanh((hidden @ parameters[2] + parameters[3]) / 2)
        errors = (outputs - targets[batch, None]) * output_weights[batch] / BATCH_SIZE
        hidden_errors = errors @ parameters[2].T * (hidden > 0)
        gradients = [batch_inputs.T @ hidden_errors, hidden_errors.sum(0)]
        gradients += [hidden.T @ errors, errors.sum(0)]
        for index, (parameter, gradient) in enumerate(zip(parameters, gradients, strict=True)):
            if parameter.ndim == 2:
                gradient += SETTINGS["decay"] / 100 * parameter
            moments[index] += 0.1 * (gradient - moments[index])
            variances[index] += 0.01 * (gradient**2 - variances[index])
            parameter -= 0.004 * moments[index] / (np.sqrt(variances[index]) + 1e-8)
            if step > step_count // 2:
                averages[index] += parameter / (step_count - step_count // 2)
    input_weights = averages[0] / scales[:, None]
    return input_weights, averages[1] - means @ input_weights, averages[2], averages[3]


def fit_networks(examples, seed=0):
    random = np.random.default_rng(seed)
    first = fit_network([example.features.matrix for example in examples], examples, random)
    matrices = [append_context(example.features, first) for example in examples]
    return [first, fit_network(matrices, examples, random)]


def save_networks(networks):
    stages = []
    for network, input_names in zip(networks, STAGE_INPUT_NAMES, strict=True):
        input_weights, hidden_biases, output_weights, output_biases = (
            parameter.astype(float).round(3) + 0.0 for parameter in network
        )
        stages.append(
            {
                "input_weights": dict(zip(input_names, input_weights.tolist(), strict=True)),
                "hidden_biases": hidden_biases.tolist(),
                "output_weights": dict(zip(OUTPUT_NAMES, output_weights.T.tolist(), strict=True)),
                "output_biases": dict(zip(OUTPUT_NAMES, output_biases.tolist(), strict=True)),
            }
        )
    WEIGHTS_PATH.write_text(json.dumps(stages, separators=(",", ":")).replace("],", "],\n") + "\n")
