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
