"""The baseline for speed: every variant as a textbook writes it, with nn.Sequential, autograd and torch.optim.Adam."""

import torch
from torch import nn


def mlp(*sizes: int) -> nn.Sequential:
    layers = [layer for n, m in zip(sizes, sizes[1:]) for layer in (nn.Linear(n, m), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def train_textbook(name: str, real: torch.Tensor, legitimate: torch.Tensor, n_steps: int) -> None:
    """Train the variant `name` for `n_steps` at the second paper's sizes, on the device of `real`."""
    width, size, device = real.shape[1], 64, real.device
    extra = {"cwgan_kmeans": 2, "cwgan_nonfraud": width}.get(name, 0)
    G, D, third = mlp(30 + extra, 128, 256, 512, width), mlp(width + extra, 512, 256, 128, 1), mlp(width, 30, 2)
    g_adam, d_adam, third_adam = (
        torch.optim.Adam(net.to(device).parameters(), 2e-4, (0.5, 0.9)) for net in (G, D, third)
    )
    clusters = nn.functional.one_hot((real[:, 0] > real[:, 0].median()).long(), 2).float()
    auxiliary = {
        "siamese": lambda f, x, n: (
            (torch.pairwise_distance(f, x) ** 2 + (1 - torch.pairwise_distance(f, n)).relu() ** 2) / 2
        ),
        "triplet": nn.functional.triplet_margin_loss,
        "classifier": lambda f, x, n: -f.log_softmax(1)[:, 1] - n.log_softmax(1)[:, 0],
    }.get(name)

    def batch() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        picks = torch.randint(len(real), (size,), device=device)
        n = legitimate[torch.randint(len(legitimate), (size,), device=device)]
        return real[picks], n, clusters[picks] if name == "cwgan_kmeans" else n[:, :extra]

    def given(net: nn.Module, rows: torch.Tensor, condition: torch.Tensor) -> torch.Tensor:
        return net(torch.cat([rows, condition], 1) if extra else rows)

    for _ in range(n_steps):
        for _ in range(5):
            x, _, c = batch()
            with torch.no_grad():
                f = given(G, torch.randn(size, 30, device=device), c)
            if name == "gan":
                loss = (nn.functional.softplus(-given(D, x, c)) + nn.functional.softplus(given(D, f, c))).mean()
            else:
                u = torch.lerp(x, f, torch.rand(size, 1, device=device)).requires_grad_()
                (slope,) = torch.autograd.grad(given(D, u, c).sum(), u, create_graph=True)
                loss = given(D, f, c).mean() - given(D, x, c).mean() + 10 * ((slope.norm(dim=1) - 1) ** 2).mean()
            d_adam.zero_grad()
            loss.backward()
            d_adam.step()
        x, n, c = batch()
        f = given(G, torch.randn(size, 30, device=device), c)
        loss = -(nn.functional.softplus(given(D, f, c)) if name == "gan" else given(D, f, c)).mean()
        if auxiliary:
            loss = loss + auxiliary(third(f), third(x), third(n)).mean()
        g_adam.zero_grad()
        third_adam.zero_grad()
        loss.backward()
        g_adam.step()
        if auxiliary:
            third_adam.step()
