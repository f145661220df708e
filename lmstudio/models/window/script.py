"""The window network's layers, as a plain PyTorch script has them."""

BODY = '''\
class Body(nn.Module):
    """Feed-forward over the last few tokens. Its state is only the tail of the last batch."""

    def __init__(self, window={window}):
        super().__init__()
        widths = [window * INPUTS] + [HIDDEN] * (LAYERS - 1)
        self.window, self.layers = window, nn.ModuleList(nn.Linear(n, HIDDEN) for n in widths)

    def forward(self, x, state):  # [steps, batch, INPUTS] -> [steps, batch, HIDDEN]
        before = x.new_zeros(self.window - 1, *x.shape[1:]) if state is None else state
        text, steps = torch.cat([before, x]), len(x)
        x = torch.cat([text[lag : lag + steps] for lag in range(self.window)], dim=-1)
        for layer in self.layers:
            x = F.dropout(torch.tanh(layer(x)), DROPOUT, self.training)
        return x, text[steps:].detach()
'''
