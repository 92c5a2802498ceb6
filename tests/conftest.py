import gc
import os
from functools import cache

import pytest
import spacy
import torch
from hypothesis import settings
from support import FACTORIES, make_nlp, sample_examples, save_tiny_transformer, train
from thinc.api import fix_random_seed
from thinc.compat import has_cupy_gpu

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.register_profile("long", deadline=None, max_examples=1000, database=None)
settings.load_profile("seeded")

_NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def pytest_configure():
    # The models are tiny, and each core has a worker. Their child processes read the variable.
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)


def pytest_collection_finish():
    """Spares each collection of garbage a walk over the libraries' objects."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _seed():
    fix_random_seed(0)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=_NO_GPU)])
def device(request):
    """A torch device."""
    return torch.device(request.param)


@pytest.fixture
def spacy_device(device):
    """The same, made spaCy's, as `--gpu-id 0` does."""
    if device.type == "cuda":
        if not has_cupy_gpu:
            pytest.skip("spaCy needs CuPy for a GPU")
        spacy.require_gpu()
    yield device
    spacy.require_cpu()


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return save_tiny_transformer("bert", tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory):
    return save_tiny_transformer("roberta", tmp_path_factory.mktemp("roberta"))


@pytest.fixture(scope="session")
def path_of_trained(tiny_bert, tmp_path_factory):
    """For a factory, a saved pipeline that knows the first dozen sample documents by heart."""

    @cache
    def path_of(factory):
        fix_random_seed(0)
        nlp = make_nlp(factory, tiny_bert)
        train(nlp, sample_examples(nlp)[:12], epochs=40)
        path = tmp_path_factory.mktemp("trained")
        nlp.to_disk(path)
        return path

    return path_of


@pytest.fixture(params=FACTORIES)
def trained_path(request, path_of_trained):
    path = path_of_trained(request.param)
    # Whether or not this test is the one that trained it.
    fix_random_seed(0)
    return path


@pytest.fixture
def trained(trained_path):
    return spacy.load(trained_path)
