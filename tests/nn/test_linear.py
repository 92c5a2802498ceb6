import copy
import pickle

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_docrel.nn import hardware
from spacy_docrel.nn.linear import Linear, padded_size

CPU = torch.device("cpu")


@given(st.integers(0, 10**6))
def test_padding_adds_little(size):
    assert size <= padded_size(size) <= max(size + 3, size * 9 / 8)
    assert padded_size(padded_size(size)) == padded_size(size)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize(
    ("mode", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.02), ("int8", 0.04)]
)
@torch.no_grad()
def test_a_packed_product_is_near_the_exact_one(mode, tolerance, bias):
    layer, rows = Linear(256, 200, bias), torch.randn(3, 37, 256)
    layer.int8 = mode == "int8"
    # A row's size must not cost the others their precision.
    rows[0, 0] *= 1000
    rows[0, 1] = 0
    with torch.autocast("cpu", torch.bfloat16, mode == "bfloat16"):
        found = layer(rows).float()
    expected = torch.nn.functional.linear(rows, layer.weight, layer.bias)
    sizes = expected.abs().amax(2, keepdim=True).clamp(min=1)
    torch.testing.assert_close(found / sizes, expected / sizes, atol=tolerance, rtol=0)


def test_padded_rows_change_no_gradient():
    layer, rows = Linear(256, 200), torch.randn(111, 256, requires_grad=True)
    results = layer(rows), torch.nn.functional.linear(rows, layer.weight, layer.bias)
    ours, theirs = (
        torch.autograd.grad(y.sin().sum(), [rows, *layer.parameters()]) for y in results
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_used_layer_can_be_copied_and_changed():
    layer, rows = Linear(256, 200), torch.randn(64, 256)
    before = layer(rows)
    assert pickle.loads(pickle.dumps(layer))(rows).equal(before)
    assert copy.deepcopy(layer)(rows).equal(before)
    layer.weight.mul_(2)
    layer.bias.mul_(2)
    torch.testing.assert_close(layer(rows), 2 * before)


def test_bf16_is_not_chosen_where_onednn_may_not_use_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    assert hardware.has_bfloat16(CPU)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx512_core_vnni")
    assert not hardware.has_bfloat16(CPU)
