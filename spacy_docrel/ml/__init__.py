"""Where Thinc meets torch. Importing this registers the architectures, losses and optimizer."""

from . import architectures, encoders, optimizer
from .loss import Loss
from .model import PairScores, RelationModel

__all__ = ["Loss", "PairScores", "RelationModel", "architectures", "encoders", "optimizer"]
