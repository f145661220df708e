"""The transformer's layers, as a plain PyTorch script has them."""

BODY = '''\
class Block(nn.Module):
    """Attention moves information between positions; feed-forward works on each alone."""

    def __init__(self, heads={model.heads}, size={model.head_size}):
        super().__init__()
        self.heads, self.size = heads, size
        self.query_key_value = nn.Linear(HIDDEN, 3 * heads * size, bias=False)
        self.merge = nn.Linear(heads * size, HIDDEN, bias=False)
        self.widen = nn.Linear(HIDDEN, {model.widening} * HIDDEN, bias=False)
        self.narrow = nn.Linear({model.widening} * HIDDEN, HIDDEN, bias=False)

    def forward(self, x):  # [steps, batch, HIDDEN]
        parts = self.query_key_value(F.layer_norm(x, [HIDDEN])).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 1, 3, 0, 4)  # each [batch, heads, steps, size]
        back = torch.arange(len(x))[:, None] - torch.arange(len(x))
        slopes = 1.5 * 2 ** (-8 * torch.arange(self.heads)[:, None, None] / self.heads)
        scores = query @ key.mT / self.size**0.5 - slopes * back  # the far past counts for less
        shares = scores.masked_fill(back < 0, -torch.inf).softmax(-1)  # the future is barred
        found = self.merge((shares @ value).permute(2, 0, 1, 3).flatten(2))
        x = x + F.dropout(found, DROPOUT, self.training)
        worked = self.narrow(self.widen(F.layer_norm(x, [HIDDEN])).relu())
        return x + F.dropout(worked, DROPOUT, self.training)


class Body(nn.Module):
    def __init__(self):
        super().__init__()
        self.blend = nn.Parameter(torch.randn({model.blended}, HIDDEN) / 2)
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))

    def forward(self, new, state):  # in scoring, its state is the inputs just before these
        x = new if state is None or self.training else torch.cat([state, new])
        padded = F.pad(x, (0, 0, 0, 0, len(self.blend) - 1, 0))  # blend each with the few before
        x = sum(weight * padded[n : n + len(x)] for n, weight in enumerate(self.blend))
        return F.layer_norm(self.blocks(x), [HIDDEN])[-len(new) :], new.detach()
'''
