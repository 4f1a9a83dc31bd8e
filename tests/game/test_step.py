"""The fast step computes what plain PyTorch computes."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from benchmarks.textbook import plain_gan
from gan_fraud.game import Variant, make_variant, variant_names
from gan_fraud.game.networks import MLP
from gan_fraud.game.step import SHARPNESS, Batch, Game, Head
from gan_fraud.variants.gan import Minimax, descend
from gan_fraud.variants.triplet import Triplet
from gan_fraud.variants.wgan_gp import WGANGP

WIDTH = 6
BATCH_SIZE = 16
N_CRITIC = 2
RATE = 1e-2
# With its usual epsilon, Adam's first move ignores a gradient's size, and makes a full move of mere rounding.
EPSILON = 0.05
SIZES = {"noise_size": 4, "generator_layers": (12, 10), "critic_layers": (14, 8)}


class Relativistic(Variant):
    """A loss with no closed form, in which each row's term depends on the whole batch."""

    def critic_objective(self, critic, real, fake, mix):
        return (critic(real) - critic(fake).mean() - 1).square().mean()

    def generator_objective(self, scores):
        return (scores - 1).square().mean()


VARIANTS = {name: make_variant(name) for name in variant_names()} | {
    "non-saturating": Minimax(saturating=False),
    "two-sided": WGANGP(penalty=3, one_sided=False),
    "heavy triplet": Triplet(weight=5),
    "plain loss only": Relativistic(),
}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def flat(network):
    """An `nn.Sequential`'s parameters, in the order of `MLP.values`."""
    layers = network[::2]
    return torch.cat([layer.weight.T.flatten() for layer in layers] + [layer.bias for layer in layers]).detach()


def copied(network):
    layers = network[::2]
    copy = MLP([layers[0].in_features, *(layer.out_features for layer in layers)], [np.random.default_rng(0)])
    copy.values.copy_(flat(network))
    copy.adam.options["eps"] = EPSILON
    return copy


def new_plain(variant):
    plain = plain_gan(
        variant,
        torch.randn(50, WIDTH),
        torch.randn(70, WIDTH) + 1,
        n_critic=N_CRITIC,
        batch_size=BATCH_SIZE,
        learning_rate=RATE,
        **SIZES,
    )
    for parameter in plain.critic.parameters():
        parameter.data *= 3.5  # so that some of its gradient's norms are above 1, and some below
    for optimizer in vars(plain).values():
        if isinstance(optimizer, torch.optim.Adam):
            optimizer.param_groups[0]["eps"] = EPSILON
    return plain


def game_like(plain, blocks=(), **settings):
    extra = copied(plain.auxiliary_network) if plain.variant.auxiliary() else None
    head = Head(WIDTH, blocks, "cpu")
    return Game(plain.variant, copied(plain.generator), copied(plain.critic), extra, head, BATCH_SIZE, RATE, **settings)


def recorded_step(plain, monkeypatch):
    """Take a plain step. Returns its losses, and everything random in it as a `Batch`."""
    picks, inputs, mixes, legitimate = [], [], [], []
    pick = plain.pick
    rand_like = torch.rand_like

    def recording_pick(rows, n):
        chosen = pick(rows, n)
        if rows is plain.real:
            if len(picks) == N_CRITIC:  # the engine's auxiliary loss reuses the first update's real rows
                chosen = picks[0]
            picks.append(chosen)
        else:
            legitimate.append(rows[chosen])
        return chosen

    def recording_rand_like(like):
        mixes.append(rand_like(like))
        return mixes[-1]

    with monkeypatch.context() as patch, plain.generator.register_forward_pre_hook(lambda _, x: inputs.extend(x)):
        patch.setattr(plain, "pick", recording_pick)
        patch.setattr(torch, "rand_like", recording_rand_like)
        losses = plain.step()

    inputs = torch.cat(inputs)
    real = torch.cat([plain.real[torch.cat(picks)], inputs[:, plain.noise_size :]], 1)
    mix = torch.cat([*mixes, mixes[0]])
    others = legitimate[-1] if legitimate else real[:0]
    return losses, Batch(real[None], inputs[None], None, None, mix[None], others[None], torch.tensor(1.0))


def assert_same_weights(fast, plain):
    assert_close(fast.values, flat(plain), atol=RATE / 100, rtol=0)


@every_variant
def test_one_whole_step_equals_one_step_of_the_plain_loop(variant, monkeypatch):
    plain = new_plain(variant)
    with torch.inference_mode():  # as training runs
        game = game_like(plain)
    expected, batch = recorded_step(plain, monkeypatch)
    with torch.inference_mode():
        losses = game.step(Batch(*(part if part is None else part.clone() for part in batch)), variant.auxiliary())

    assert_same_weights(game.generator, plain.generator)
    assert_same_weights(game.critic, plain.critic)
    if variant.auxiliary():
        assert_same_weights(game.auxiliary_network, plain.auxiliary_network)
        assert losses["auxiliary"].item() == pytest.approx(expected["auxiliary"].item(), rel=1e-4)
    critic_loss = losses["critic"] + losses.get("penalty", 0)
    assert critic_loss.item() == pytest.approx(expected["critic"].item(), rel=1e-3)
    assert losses["generator"].item() == pytest.approx(expected["generator"].item(), abs=1e-4)


def random_batch(stack, n_conditions=0):
    n = (N_CRITIC + 1) * BATCH_SIZE
    real, start = torch.randn(2, stack, n, WIDTH)
    return Batch(
        real=torch.cat([real, torch.randn(stack, n, n_conditions)], 2),
        inputs=torch.randn(stack, n, SIZES["noise_size"]),
        start=start / 4,
        movable=torch.randint(2, start.shape).float(),
        mix=torch.rand(stack, n, 1),
        legitimate=torch.randn(stack, BATCH_SIZE, WIDTH),
        decay=torch.tensor(0.5),
    )


def test_a_residual_step_with_a_category_equals_plain_pytorch():
    variant = Triplet(weight=2)
    plain = new_plain(variant)
    game = game_like(plain, blocks=[3], move_penalty=0.7)
    batch = random_batch(1)
    game.step(batch, variant.auxiliary())

    move = batch.movable[0] * plain.generator(batch.inputs[0])
    numbers, block = (batch.start[0] + move).split(3, 1)
    fakes = torch.cat([numbers, (SHARPNESS * block).softmax(1)], 1).split(BATCH_SIZE)
    reals = batch.real[0].split(BATCH_SIZE)
    for optimizer in (plain.critic_optimizer, plain.generator_optimizer):
        optimizer.param_groups[0]["lr"] *= batch.decay.item()
    for real, fake, mix in zip(reals, fakes[:-1], batch.mix[0].split(BATCH_SIZE)):
        descend(plain.critic_optimizer, variant.critic_objective(plain.critic, real, fake.detach(), mix))
    loss = variant.generator_objective(plain.critic(fakes[-1]))
    loss += 2 * plain.auxiliary_loss(fakes[-1], reals[0], batch.legitimate[0])
    loss += 0.7 * move[-BATCH_SIZE:].square().sum(1).mean()
    descend(plain.generator_optimizer, loss)

    assert_same_weights(game.generator, plain.generator)
    assert_same_weights(game.critic, plain.critic)


def new_game(variant, seeds, dtype=torch.float32):
    rngs = [np.random.default_rng(seed) for seed in seeds]
    generator = MLP([SIZES["noise_size"], 12, WIDTH], rngs, dtype)
    critic = MLP([WIDTH + 2, 14, 8, 1], rngs, dtype, last_scale=25)
    extra = MLP([WIDTH, 5, 2], rngs)
    return Game(variant, generator, critic, extra, Head(WIDTH, [3], "cpu"), BATCH_SIZE, 1e-4, move_penalty=0.1)


@every_variant
def test_a_stack_trains_each_member_as_if_alone(variant):
    stack = new_game(variant, [0, 1, 2])
    alone = new_game(variant, [1])
    for _ in range(3):
        batch = random_batch(3, n_conditions=2)
        together = stack.step(batch, variant.auxiliary())
        apart = alone.step(Batch(*(part[1:2] for part in batch[:-1]), batch.decay), variant.auxiliary())
        assert_close({name: loss[1:2] for name, loss in together.items()}, apart, atol=1e-3, rtol=1e-3)
    assert_close(stack.generator.weight_gradients[0][1:2], alone.generator.weight_gradients[0], atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["wgan_gp", "plain loss only"])
def test_bfloat16_gives_nearly_the_same_gradient(name):
    batch = random_batch(2, n_conditions=2)
    gradients = []
    for dtype in (torch.float32, torch.bfloat16):
        game = new_game(VARIANTS[name], [0, 1], dtype)
        game.step(batch, None)
        gradients.append(game.generator.gradient.float())
    assert torch.cosine_similarity(*gradients, dim=0) > 0.98


@every_variant
def test_the_step_never_reads_a_value(variant):
    """A CUDA graph cannot wait for a value. Tensors on the meta device have none, so reading one raises."""
    rngs = [np.random.default_rng(0)]
    sizes = [SIZES["noise_size"], 12, WIDTH], [WIDTH, 14, 1], [WIDTH, 5, 2]
    networks = [MLP(widths, rngs, device="meta") for widths in sizes]
    for network in networks:
        network.adam.step = lambda gradient, rate: None  # the meta device has no fused Adam
    game = Game(variant, *networks, Head(WIDTH, [], "meta"), BATCH_SIZE, RATE, move_penalty=0.1)
    losses = game.step(Batch(*(part.to("meta") for part in random_batch(1))), variant.auxiliary())
    assert all(loss.is_meta and loss.shape == (1,) for loss in losses.values())


def critic_gradient(method, variant):
    torch.manual_seed(0)
    batch = random_batch(2, n_conditions=2)
    fake = torch.cat([batch.start, batch.real[..., WIDTH:]], 2)
    critic = new_game(variant, [0, 1]).critic
    losses = method(variant, critic, batch.real, fake, batch.mix, WIDTH)()
    return critic.gradient, sum(losses.values())


@every_variant
def test_closed_forms_are_the_gradients_of_the_plain_losses(variant):
    own = critic_gradient(type(variant).critic_gradient, variant)
    assert_close(own, critic_gradient(Variant.critic_gradient, variant), atol=1e-4, rtol=1e-4)
    scores = 3 * torch.randn(2, BATCH_SIZE, 1)
    assert_close(variant.generator_loss(scores), Variant.generator_loss(variant, scores))


@pytest.mark.parametrize("name", variant_names())
def test_named_variants_keep_their_closed_forms(name):
    found = type(make_variant(name))
    assert found.critic_gradient is not Variant.critic_gradient
    assert found.generator_loss is not Variant.generator_loss


class Doubled:
    def critic_objective(self, *arguments):
        return 2 * super().critic_objective(*arguments)


class DoubledByMixin(Doubled, WGANGP):
    pass


class DoubledByOverride(WGANGP):
    def critic_objective(self, *arguments):
        return 2 * super().critic_objective(*arguments)


@dataclass
class DoubledByItsParent(DoubledByOverride):
    option: int = 0


@pytest.mark.parametrize("changed", [DoubledByMixin, DoubledByOverride, DoubledByItsParent])
def test_a_changed_critic_loss_does_not_inherit_the_closed_form(changed):
    original, _ = critic_gradient(WGANGP.critic_gradient, WGANGP())
    doubled, _ = critic_gradient(changed.critic_gradient, changed())
    assert_close(doubled, 2 * original, atol=1e-4, rtol=1e-4)
    assert changed.generator_loss is WGANGP.generator_loss


def test_a_changed_generator_loss_does_not_inherit_the_closed_form():
    class Squared(WGANGP):
        def generator_objective(self, scores):
            return scores.square().mean()

    loss, gradient = Squared().generator_loss(torch.tensor([[[1.0], [3.0]]]))
    assert loss.item() == 5
    assert gradient.flatten().tolist() == [1, 3]
    assert Squared.critic_gradient is WGANGP.critic_gradient


def test_a_missing_loss_is_named():
    with pytest.raises(NotImplementedError, match="must define critic_objective"):
        new_game(Variant(), [0]).step(random_batch(1, n_conditions=2), None)


def test_a_plain_loss_under_the_name_of_the_closed_form_is_refused():
    class Misnamed(WGANGP):
        def generator_loss(self, scores):
            return -scores.mean((1, 2))

    with pytest.raises(TypeError, match="generator_objective"):  # in a stack of two, it would pass for a pair
        new_game(Misnamed(), [0, 1]).step(random_batch(2, n_conditions=2), None)
