"""The gated residual network in plain PyTorch, to test and to time echogate's against."""

import torch
from torch import nn


class ReferenceGRN(nn.Module):
    def __init__(self, inputs, hidden, outputs, dropout=0.0, context_size=None, norm="layer"):
        super().__init__()
        self.dense1 = nn.Linear(inputs, hidden)
        self.c = nn.Linear(context_size, hidden, bias=False) if context_size else None
        self.dense2 = nn.Linear(hidden, outputs)
        self.dropout = nn.Dropout(dropout)
        self.gate = nn.Linear(outputs, 2 * outputs)
        self.skip_layer = nn.Linear(inputs, outputs) if inputs != outputs else None
        self.layer_norm = norm and {"layer": nn.LayerNorm, "batch": nn.BatchNorm1d}[norm](outputs)

    def forward(self, x, context=None):
        hidden = self.dense1(x)
        if context is not None:
            term = self.c(context)
            hidden = hidden + (term[:, None] if term.dim() < x.dim() else term)
        halves = self.gate(self.dropout(self.dense2(nn.functional.elu(hidden))))
        y = (self.skip_layer(x) if self.skip_layer else x) + nn.functional.glu(halves)
        if isinstance(self.layer_norm, nn.BatchNorm1d):
            return self.layer_norm(y.flatten(0, -2)).reshape(y.shape)
        return self.layer_norm(y) if self.layer_norm else y


class ReferenceStack(nn.Module):
    def __init__(self, inputs, hidden, outputs, n_blocks=2, context_size=None, norm="layer"):
        super().__init__()
        self.blocks = nn.ModuleList(
            ReferenceGRN(size, hidden, hidden, 0.0, context_size, norm)
            for size in [inputs] + [hidden] * (n_blocks - 1)
        )
        self.head = nn.Linear(hidden, outputs)

    def forward(self, x, context=None):
        for block in self.blocks:
            x = block(x, context)
        return self.head(x)


class ReferenceSelection(nn.Module):
    def __init__(self, sizes, hidden, context_size=None):
        super().__init__()
        self.sizes = list(sizes)
        self.variables = nn.ModuleList(ReferenceGRN(size, hidden, hidden) for size in sizes)
        norm = "layer" if len(sizes) > 1 else None
        self.selection = ReferenceGRN(sum(sizes), hidden, len(sizes), 0.0, context_size, norm)

    def forward(self, x, context=None):
        weights = self.selection(x, context).softmax(-1)
        parts = zip(self.variables, x.split(self.sizes, -1), strict=True)
        transformed = torch.stack([grn(part) for grn, part in parts], -1)
        return (transformed * weights[..., None, :]).sum(-1), weights


def jitter(module):
    """Move every weight and statistic off its start, where a mistake could hide."""
    with torch.no_grad():
        for tensor in module.state_dict().values():
            if tensor.is_floating_point():
                tensor += 0.2 * (torch.rand_like(tensor) - 0.5)
    return module


class ReferenceTable(nn.Module):
    """The network of GRNRegressor and GRNClassifier, on a value and a position for each column.

    The columns' own GRNs are stacked, which in PyTorch is several times faster than a module each.
    """

    def __init__(self, options, state):
        super().__init__()
        size, context_size = options["embedding_size"], options["context_size"]
        counts, self.all_bins = options["categories"], options["bins"]
        self.categorical = [column for column, count in enumerate(counts) if count]
        self.numeric = [column for column, count in enumerate(counts) if not count]
        self.starts = torch.tensor([0] + [count for count in counts if count]).cumsum(0)[:-1]
        self.order = torch.tensor(self.categorical + self.numeric).argsort()
        self.bins = torch.tensor([self.all_bins[column] for column in self.numeric])
        self.selection = ReferenceGRN(len(counts) * size, size, size, 0.0, context_size)
        self.scores = nn.Linear(size, len(counts))
        self.stack = ReferenceStack(
            size, options["hidden_size"], options["output_size"], options["n_blocks"], context_size
        )
        arranged = self.arrange(state)
        stacked = {name[8:]: value for name, value in arranged.items() if name[:8] == "stacked."}
        self.stacked = nn.ParameterDict(stacked)
        self.to(arranged["scores.bias"].dtype).load_state_dict(arranged)

    def arrange(self, arrays):
        """echogate's weights, or their gradients, in this module's names and shapes."""
        tensors = {name: torch.as_tensor(array) for name, array in arrays.items()}

        def take(pattern, columns=None):
            return [tensors.pop(pattern.format(k)) for k in columns or range(len(self.order))]

        stacked = {
            f"{layer}_{part}": torch.stack(take(f"variables.{{}}.{layer}.{part}"))
            for layer in ("dense1", "dense2", "gate", "layer_norm")
            for part in ("weight", "bias")
        } | {
            "bias": torch.stack(take("embeddings.{}.bias")),
            "table": torch.cat(take("embeddings.{}.weight", self.categorical)),
            "slope": torch.stack(take("embeddings.{}.slope", self.numeric)),
            "gap": torch.stack(take("embeddings.{}.gap", self.numeric)),
            "steps": nn.utils.rnn.pad_sequence(take("embeddings.{}.steps", self.numeric), True),
        }
        return {f"stacked.{name}": value for name, value in stacked.items()} | {
            ("stack." if name.startswith(("blocks", "head")) else "") + name: value
            for name, value in tensors.items()
        }

    def embed(self, x):
        """(rows, 2 columns) to (columns, rows, size)."""
        own, values, positions = self.stacked, x.T[0::2, :, None], x.T[1::2, :, None]
        rows = positions[self.categorical, :, 0].long() + self.starts[:, None]
        categories = values[self.categorical] * nn.functional.embedding(rows, own["table"])

        place, bins = positions[self.numeric], self.bins[:, None, None].to(x.dtype)
        pieces, is_gap = torch.arange(own["steps"].shape[1]), (place < 0).to(x.dtype)
        code = (place - pieces).clamp(0, 1) - (pieces < bins // 2).to(x.dtype)
        numbers = torch.bmm(code * (1 - is_gap) / bins.sqrt(), own["steps"])
        numbers = numbers + values[self.numeric] * own["slope"][:, None]
        numbers = numbers + is_gap * own["gap"][:, None]
        return torch.cat([categories, numbers])[self.order] + own["bias"][:, None]

    def forward(self, x, context=None):
        own, embedded = self.stacked, self.embed(x)

        def linear(name, inputs):
            return torch.baddbmm(own[f"{name}_bias"][:, None], inputs, own[f"{name}_weight"].mT)

        halves = linear("gate", linear("dense2", nn.functional.elu(linear("dense1", embedded))))
        parts = nn.functional.layer_norm(embedded + nn.functional.glu(halves), embedded.shape[-1:])
        parts = parts * own["layer_norm_weight"][:, None] + own["layer_norm_bias"][:, None]
        scores = self.scores(self.selection(embedded.transpose(0, 1).flatten(1), context))
        weights = 0.8 * scores.softmax(-1) + 0.2 / len(parts)
        return self.stack((parts * weights.T[..., None]).sum(0), context)
