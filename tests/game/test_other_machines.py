"""Processors and builds of torch that differ from this one take the ordinary path, and give the same result."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from gan_fraud.game import networks, settings
from gan_fraud.game.networks import MLP, has_bfloat16, has_onednn, product
from gan_fraud.game.step import Head


@pytest.fixture
def claims_avx512(monkeypatch):
    """The processor says that it has AVX-512 and bfloat16."""
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    has_onednn.cache_clear()
    has_bfloat16.cache_clear()
    yield
    has_onednn.cache_clear()
    has_bfloat16.cache_clear()


def large_matrices():
    random = torch.Generator().manual_seed(0)
    return torch.randn(1, 192, 128, generator=random), torch.randn(1, 128, 64, generator=random)


def test_bfloat16_in_the_processor_but_not_in_onednn():
    program = f"""
import torch
torch.backends.cpu.get_cpu_capability = lambda: "AVX512"
torch.cpu._is_avx512_bf16_supported = lambda: True
from {networks.__name__} import has_bfloat16, product
assert not has_bfloat16()
ones = torch.ones(1, 128, 128, dtype=torch.bfloat16)
assert (product(ones, ones) == 128).all()
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)


def test_onednn_gives_the_ordinary_product(claims_avx512):
    a, b = large_matrices()
    bias = b[:, :1]
    torch.testing.assert_close(product(a, b, bias, relu=True), (a @ b + bias).relu(), atol=1e-4, rtol=1e-4)


def test_a_torch_without_the_onednn_operator(claims_avx512, monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace())
    a, b = large_matrices()
    assert not has_bfloat16()
    torch.testing.assert_close(product(a, b), a @ b)


def test_a_torch_that_cannot_say_whether_it_has_bfloat16(claims_avx512, monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    assert not has_bfloat16()


@pytest.mark.parametrize(
    "in_processor, options, width, expected",
    [
        (True, {}, 30, torch.float32),
        (True, {}, 300, torch.bfloat16),
        (True, {"critic_layers": (512, 256, 128)}, 30, torch.bfloat16),
        (True, {"precision": "bfloat16"}, 30, torch.bfloat16),
        (False, {"critic_layers": (512, 256, 128)}, 30, torch.float32),
    ],
)
def test_auto_takes_bfloat16_only_where_it_is_faster(monkeypatch, in_processor, options, width, expected):
    monkeypatch.setattr(settings, "has_bfloat16", lambda: in_processor)
    assert settings.Settings(device="cpu", **options).hardware(400, width, 1) == ("cpu", expected)


def test_a_torch_without_fused_adam(monkeypatch):
    def three_steps():
        network = MLP([3, 4, 1], [np.random.default_rng(0)])
        for _ in range(3):
            network.gradient.copy_(network.values)
            network.step(torch.tensor(0.1))
        return network.values

    fused = three_steps()
    monkeypatch.delattr(torch, "_fused_adamw_")
    torch.testing.assert_close(three_steps(), fused)


def test_indices_are_64_bit_where_numpy_makes_32(monkeypatch):
    arange = np.arange
    monkeypatch.setattr(np, "arange", lambda n: arange(n, dtype=np.int32))  # as NumPy 1 does on Windows
    head = Head(5, np.array([2, 3], np.int32), "cpu")
    assert head.owner.dtype == head.edges.dtype == torch.int64
