import pytest
import torch

from spacy_docrel.nn.muon import Muon, orthogonalized


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_an_update_keeps_its_directions_and_evens_out_their_sizes(shape, device):
    matrix = torch.randn(shape, device=device)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalized(matrix, torch.float32) @ right.T
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-4, rtol=0)
    assert 0.65 < sizes.diag().min() <= sizes.diag().max() < 1.25


def test_steps_agree_with_those_of_torch(device):
    start = torch.randn(12, 40, device=device)
    ours, theirs = (start.clone().requires_grad_() for _ in range(2))
    muon = Muon([ours], torch.float32)
    reference = torch.optim.Muon([theirs], 0.1, 0.01, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        ours.grad = torch.randn_like(ours)
        theirs.grad = ours.grad.clone()
        muon.step(0.1, 0.01)
        reference.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()
