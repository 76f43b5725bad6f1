"""The network: a BERT-style encoder with a gate on top, and a one-layer decoder that points at spans."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from querylift.resolve.builtin.programme import COPY, FIRST_WORD, MARKS, MAX_STEPS
from querylift.resolve.builtin.window import FEATURE_SIZES

WIDTH, HEADS, LAYERS, POSITIONS, POINTER = 384, 12, 12, 512, 192
# The lowest layers are not trained, which saves a fifth of the time. Features join above them.
FROZEN_LAYERS = 4
IMPOSSIBLE = -1e4


class Dense(nn.Module):
    """A linear layer stored as (in, out), so that its weight keeps its name through export and can be read back."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * 0.02)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        product = x @ self.weight
        return product + self.bias.to(product.dtype)


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    # Written out because the fused kernel's backward pass is slower on a CPU.
    query, key, value = (x.reshape(x.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2) for x in (query, key, value))
    weights: Tensor = (query * (WIDTH // HEADS) ** -0.5 @ key.transpose(2, 3) + bias.to(query.dtype)).softmax(-1)
    return (weights @ value).transpose(1, 2).flatten(2)


def pick(rows: Tensor, index: Tensor) -> Tensor:
    """rows[b, index[b, i]] for every b and i."""
    offsets = torch.arange(rows.shape[0], device=rows.device)[:, None] * rows.shape[1]
    return functional.embedding(index + offsets, rows.flatten(0, 1))


class Layer(nn.Module):
    def __init__(self, inner: int) -> None:
        super().__init__()
        self.qkv, self.merge = Dense(WIDTH, 3 * WIDTH), Dense(WIDTH, WIDTH)
        self.widen, self.narrow = Dense(WIDTH, inner), Dense(inner, WIDTH)
        self.attention_norm, self.output_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def mix(self, x: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.qkv(x).split(WIDTH, -1)
        mixed: Tensor = self.attention_norm(x + self.merge(attend(query, key, value, bias)))
        return mixed

    def transform(self, x: Tensor) -> Tensor:
        transformed: Tensor = self.output_norm(x + self.narrow(functional.gelu(self.widen(x))))
        return transformed


class Encoder(nn.Module):
    """A window in; the gate's logit and the decoder's memory out."""

    piece_table: Tensor
    piece_scales: Tensor
    feature_offsets: Tensor

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        # Word embeddings are frozen, so they are kept in int8 from the start and export changes nothing in them.
        self.register_buffer("piece_table", torch.zeros(vocabulary, WIDTH, dtype=torch.int8))
        self.register_buffer("piece_scales", torch.ones(vocabulary, 1))
        self.register_buffer("feature_offsets", torch.tensor([0, *FEATURE_SIZES[:-1]]).cumsum(0), persistent=False)
        self.positions = nn.Parameter(torch.zeros(POSITIONS, WIDTH), requires_grad=False)
        self.input_norm = nn.LayerNorm(WIDTH).requires_grad_(False)
        self.layers = nn.ModuleList(Layer(4 * WIDTH).requires_grad_(n >= FROZEN_LAYERS) for n in range(LAYERS))
        self.early_features = nn.Parameter(torch.zeros(sum(FEATURE_SIZES), WIDTH))
        self.late_features = nn.Parameter(torch.randn(sum(FEATURE_SIZES), WIDTH) * 0.05)
        self.unit_norm = nn.LayerNorm(WIDTH)
        self.gate = nn.Sequential(Dense(3 * WIDTH, POINTER), nn.GELU(), Dense(POINTER, 1))
        self.neighbours = nn.Sequential(Dense(3 * WIDTH, WIDTH), nn.GELU())
        self.project = Dense(WIDTH, 2 * WIDTH + 2 * POINTER)
        self.usage = Dense(WIDTH, 1)

    def forward(self, pieces: Tensor, features: Tensor, first: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        speaker = features[..., 0]
        padding = (speaker == 0)[:, None, None] * IMPOSSIBLE
        values = features + self.feature_offsets
        x = self.input_norm(
            self.piece_table[pieces].float() * self.piece_scales[pieces] + self.positions[: pieces.shape[1]]
        )
        for number, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            if number == FROZEN_LAYERS:
                x = x + functional.embedding(values, self.early_features).sum(2)
            x = layer.transform(layer.mix(x, padding))
        x = self.unit_norm(x + functional.embedding(values, self.late_features).sum(2))
        asked = (speaker == 1)[..., None].float()
        pooled = [x[:, 0], (x * asked).sum(1) / asked.sum(1), (x + (1 - asked) * IMPOSSIBLE).amax(1)]
        units = (pick(x, first) + pick(x, last)) / 2
        # Whether a span starts or ends at a unit depends as much on the units beside it.
        beside = functional.pad(units, (0, 0, 1, 1))
        units = units + self.neighbours(torch.cat([beside[:, :-2], units, beside[:, 2:]], -1))
        memory = torch.cat([units, self.project(units), self.usage(units)], -1)
        return self.gate(torch.cat(pooled, -1))[:, 0], memory


class Decoder(nn.Module):
    """Scores each step's choice (stop, a function word, or a span's start), and then the span's end."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.actions = nn.Parameter(torch.randn(FIRST_WORD + words, WIDTH) * 0.3)
        self.steps = nn.Parameter(torch.randn(MAX_STEPS, WIDTH) * 0.3)
        self.read = Dense(3 * WIDTH, WIDTH)
        self.unsaid = nn.Parameter(torch.randn(WIDTH) * 0.3)
        self.input_norm, self.cross_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.layer = Layer(2 * WIDTH)
        self.cross_query, self.cross_merge = Dense(WIDTH, WIDTH), Dense(WIDTH, WIDTH)
        self.word_head = Dense(WIDTH, FIRST_WORD + words)
        self.start_head = Dense(WIDTH, POINTER + MARKS)
        self.end_head = nn.Sequential(Dense(2 * WIDTH, WIDTH), nn.GELU(), Dense(WIDTH, POINTER))
        self.usage_weights = nn.Parameter(torch.tensor([0.5, 0.5]))

    def choose(self, memory: Tensor, segments: Tensor, taken: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        """The state and the log-probabilities of words then starts, after each action of `taken`."""
        units, keys, values, start_keys, _, usage = _unpack(memory)
        copyable = (segments > 0)[:, None]
        unsaid = usage.sigmoid().transpose(1, 2) * (marks < MARKS // 2) * copyable
        amount = unsaid.sum(-1, keepdim=True)
        was_copy = (taken[..., :1] == COPY).float()
        span = torch.cat([pick(units, taken[..., 1]), pick(units, taken[..., 2])], -1) * was_copy
        x = self.read(torch.cat([span, unsaid @ units / (amount + 1)], -1)) + (amount + 1).log() * self.unsaid
        x = self.input_norm(x + functional.embedding(taken[..., 0], self.actions) + self.steps[: taken.shape[1]])
        order = torch.arange(taken.shape[1], device=taken.device)
        x = self.layer.mix(x, (order[None] > order[:, None]) * IMPOSSIBLE)
        seen = attend(self.cross_query(x), keys, values, ~copyable[:, None] * IMPOSSIBLE)
        state = self.layer.transform(self.cross_norm(x + self.cross_merge(seen)))
        pointer, mark_scores = self.start_head(state).split([POINTER, MARKS], -1)
        starts = pointer @ start_keys.transpose(1, 2) * POINTER**-0.5 + mark_scores.gather(2, marks)
        starts = starts + self.usage_weights[0] * usage.transpose(1, 2) + ~copyable * IMPOSSIBLE
        return state, torch.cat([self.word_head(state), starts], -1).log_softmax(-1)

    def finish(self, memory: Tensor, segments: Tensor, state: Tensor, starts: Tensor) -> Tensor:
        """The log-probabilities of each end, for spans that begin at `starts` in the matching rows of `state`."""
        units, _, _, _, end_keys, usage = _unpack(memory)
        ends = self.end_head(torch.cat([state, pick(units, starts)], -1)) @ end_keys.transpose(1, 2) * POINTER**-0.5
        # A span gains from each wanted unit that it covers, and pays for each stale one.
        ends = ends + self.usage_weights[1] * usage.cumsum(1).transpose(1, 2)
        order = torch.arange(segments.shape[1], device=segments.device)
        allowed = (segments[:, None] == segments.gather(1, starts)[..., None]) & (order >= starts[..., None])
        scores: Tensor = (ends + ~allowed * IMPOSSIBLE).log_softmax(-1)
        return scores


def _unpack(memory: Tensor) -> tuple[Tensor, ...]:
    return tuple(torch.split(memory, [WIDTH, WIDTH, WIDTH, POINTER, POINTER, 1], -1))


class Network(nn.Module):
    def __init__(self, vocabulary: int, words: int) -> None:
        super().__init__()
        self.encoder = Encoder(vocabulary)
        self.decoder = Decoder(words)
