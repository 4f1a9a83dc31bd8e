"""The course's plain PyTorch loop for any variant: the baseline for speed, and the reference in the step's tests."""

from typing import Any

import numpy as np
import torch

from gan_fraud.game import Variant
from gan_fraud.variants.cwgan_kmeans import ConditionalGAN
from gan_fraud.variants.cwgan_nonfraud import RandomlyPairedGAN
from gan_fraud.variants.gan import PlainGAN
from gan_fraud.variants.siamese import AuxiliaryGAN


def plain_gan(variant: Variant, real: torch.Tensor, legitimate: torch.Tensor, **settings: Any) -> PlainGAN:
    """The plain loop that `variant` needs, without a warm-up. `settings` are those of `PlainGAN`."""
    if variant.auxiliary():
        return AuxiliaryGAN(variant, real, legitimate=legitimate, **settings)
    if variant.conditions_on_legitimate:
        return RandomlyPairedGAN(variant, real, conditions=legitimate, **settings)
    groups = variant.groups(real.cpu().numpy(), np.random.default_rng(0))
    conditions = torch.tensor(variant.condition(groups, np.empty(0)), device=real.device)
    if conditions.shape[1]:
        return ConditionalGAN(variant, real, conditions=conditions, **settings)
    return PlainGAN(variant, real, **settings)
