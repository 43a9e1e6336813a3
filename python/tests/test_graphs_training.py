"""Graphed training gives the losses and weights of eager training."""

import copy

import pytest

from regretta.graphs import graphed_module, graphed_step

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu
nn = torch.nn
checkpoint = pytest.importorskip("torch.utils.checkpoint").checkpoint

OPTIMIZERS = {
    "sgd": lambda model: torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9),
    "adamw": lambda model: torch.optim.AdamW(model.parameters(), lr=0.01, capturable=True),
}


def network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(8, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Dropout(0.3), nn.Linear(64, 3)
    ).cuda()


def batch(size=16):
    return torch.randn(size, 8, device="cuda"), torch.randint(3, (size,), device="cuda")


def stepper(model, optimizer):
    def step(x, y, update=True):
        loss = nn.functional.cross_entropy(model(x), y)
        loss.backward()
        if update:
            optimizer.step()
            optimizer.zero_grad()
        return loss.detach()

    return step


def prepared(way, model, optimizer):
    """The step, and what is graphed in it."""
    if way == "step":
        step = graphed_step(stepper(model, optimizer), model, optimizer)
        return step, step
    fast = graphed_module(model) if way == "module" else model
    return stepper(fast, optimizer), fast


def assert_trains_as_eager(way, train, make_optimizer=OPTIMIZERS["sgd"]):
    """`train` takes the step, the model and the optimiser, and returns the losses."""
    results = []
    for each in ("eager", way):
        model = network()
        optimizer = make_optimizer(model)
        step, fast = prepared(each, model, optimizer)
        losses = train(step, model, optimizer)
        grads = [parameter.grad for parameter in model.parameters()]
        results.append(
            (losses, model.state_dict(), optimizer.state_dict()["state"], grads, torch.rand(4, device="cuda"))
        )
    torch.testing.assert_close(results[1], results[0], rtol=0, atol=0)
    return fast.stats


@pytest.fixture(params=["step", "module"])
def way(request):
    return request.param


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_dropout_and_running_statistics(way, optimizer):
    stats = assert_trains_as_eager(
        way, lambda step, *_: [step(*batch()) for _ in range(20)], OPTIMIZERS[optimizer]
    )
    assert stats.count == 1
    assert stats.replays >= 17


def test_gradient_accumulation_that_ends_half_way(way):
    def train(step, *_):
        return [step(*batch(), update=index % 4 == 3) for index in range(38)]

    assert assert_trains_as_eager(way, train).replays >= 28


def test_batches_of_several_sizes_with_accumulation(way):
    def train(step, *_):
        return [step(*batch([16, 5, 300][index % 3]), update=index % 2 == 1) for index in range(60)]

    assert assert_trains_as_eager(way, train).replays >= 40


def test_changes_from_outside_are_seen(way):
    def train(step, model, optimizer):
        changes = [
            lambda: optimizer.param_groups[0].update(lr=0.01),
            lambda: optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict())),
            model.eval,
            model.train,
            lambda: model[0].requires_grad_(False),
            lambda: model.double().float(),
            lambda: torch.manual_seed(5),
            lambda: setattr(model[3], "p", 0.6),
            lambda: model.__setitem__(2, nn.Tanh()),
            lambda: model[4].register_forward_hook(lambda _, __, output: output * 2),
        ]
        losses = []
        for change in changes:
            losses += [step(*batch()) for _ in range(5)]
            change()
        return [*losses, step(*batch())]

    assert assert_trains_as_eager(way, train).replays >= 21


def test_a_variable_of_the_step_is_seen():
    model, x, weight = network(), batch()[0], 1
    step = graphed_step(lambda x: x * weight, model, [])
    for weight in (1, 1, 1, 1, 2, 2, 2, 2):
        assert torch.equal(step(x), x * weight)
    assert step.stats.replays == 4


class WarmingUp(nn.Linear):
    steps = 0

    def forward(self, x):
        self.steps += 1
        return super().forward(x) * min(1, self.steps / 8)


class Keeping(nn.Linear):
    def forward(self, x):
        self.last = super().forward(x)
        return self.last


@pytest.mark.parametrize(("layer", "is_replayed"), [(WarmingUp, False), (Keeping, True)])
def test_a_module_that_counts_runs_eagerly_and_one_that_keeps_a_tensor_does_not(way, layer, is_replayed):
    def train(step, model, _):
        model.append(layer(3, 3).cuda())
        return [step(*batch()) for _ in range(10)]

    assert (assert_trains_as_eager(way, train).replays > 0) == is_replayed


def test_a_loss_on_a_tensor_that_a_graphed_module_keeps_is_refused():
    model, x = network().append(Keeping(3, 3)).cuda(), batch()[0]
    fast = graphed_module(model)
    for _ in range(2):
        (fast(x).sum() + model[-1].last.sum()).backward()
    with pytest.raises(RuntimeError, match="keeps and does not return"):
        (fast(x).sum() + model[-1].last.sum()).backward()


def test_autocast(way):
    def train(step, *_):
        losses = []
        for index in range(12):
            with torch.autocast("cuda", torch.bfloat16, enabled=index % 2 == 0, cache_enabled=False):
                losses.append(step(*batch()))
        return losses

    assert assert_trains_as_eager(way, train).count == 2


@pytest.mark.parametrize("is_tensor", [True, False])
def test_a_schedule_is_replayed_with_a_tensor_and_runs_eagerly_with_a_number(is_tensor, recwarn):
    def adam(model):
        return torch.optim.Adam(
            model.parameters(), torch.tensor(0.01).cuda() if is_tensor else 0.01, capturable=True
        )

    def train(step, _, optimizer):
        schedule, losses = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.99), []
        for _ in range(101):
            losses.append(step(*batch()))
            schedule.step()
        return losses

    assert assert_trains_as_eager("step", train, adam).replays == (98 if is_tensor else 0)
    assert any("ran without a graph" in str(each.message) for each in recwarn) != is_tensor


@pytest.mark.parametrize("is_tensor", [True, False])
def test_a_scheduler_within_the_step_keeps_it_eager(is_tensor):
    model = network()
    rate = torch.tensor(1.0).cuda() if is_tensor else 1.0
    optimizer = torch.optim.Adam(model.parameters(), rate, capturable=True)
    plain, schedule = stepper(model, optimizer), torch.optim.lr_scheduler.StepLR(optimizer, 6, 0.5)
    step = graphed_step(lambda x, y: (plain(x, y), schedule.step()), model, optimizer)
    for _ in range(12):
        step(*batch())
    assert (float(optimizer.param_groups[0]["lr"]), step.stats.replays) == (0.25, 0)


class Unusual(nn.Module):
    """It has a layer under two names, a tied weight, dropout under a checkpoint, and a moving average."""

    def __init__(self):
        super().__init__()
        self.first = self.again = nn.Linear(8, 8)
        self.tied, self.last, self.dropout = nn.Linear(8, 8), nn.Linear(8, 3), nn.Dropout(0.5)
        self.tied.weight = self.first.weight
        self.average = nn.Parameter(torch.zeros(8), requires_grad=False)

    def forward(self, x):
        with torch.no_grad():
            self.average.lerp_(self.first.bias, 0.5)
        hidden = self.dropout(self.first(x + self.average))
        hidden = checkpoint(lambda x: self.dropout(self.again(x)).tanh(), hidden, use_reentrant=False)
        return self.last(self.tied(hidden))


def test_shared_layers_checkpoints_and_moving_averages(way):
    results = []
    for each in ("eager", way):
        torch.manual_seed(0)
        model = Unusual().cuda()
        step, fast = prepared(each, model, OPTIMIZERS["sgd"](model))
        results.append(([step(*batch()) for _ in range(10)], model.state_dict()))
    torch.testing.assert_close(results[1], results[0])
    assert fast.stats.replays >= 7


def test_a_module_that_trains_a_tensor_from_outside_is_refused():
    model, scale = network(), torch.ones(3, device="cuda", requires_grad=True)
    model.register_forward_hook(lambda _, __, output: output * scale)
    fast, x = graphed_module(model), batch()[0]
    fast(x), fast(x)
    with pytest.raises(ValueError, match="its own parameter"):
        fast(x)


def test_an_optimiser_that_counts_on_the_cpu_runs_eagerly():
    def adagrad(model):
        return torch.optim.Adagrad(model.parameters(), lr_decay=0.1)

    assert (
        assert_trains_as_eager("step", lambda step, *_: [step(*batch()) for _ in range(6)], adagrad).replays
        == 0
    )


def test_a_step_that_zeroes_first_and_clips_leaves_its_gradients():
    results = []
    for is_graphed in (False, True):
        model = network()
        optimizer = OPTIMIZERS["sgd"](model)

        def step(data, model=model, optimizer=optimizer):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(data["x"]), data["y"]).backward()
            norm = nn.utils.clip_grad_norm_(model.parameters(), 0.1)
            optimizer.step()
            return {"norm": norm}

        run = graphed_step(step, [model], [optimizer]) if is_graphed else step
        norms = [run(dict(zip("xy", batch(), strict=True))) for _ in range(8)]
        results.append((norms, model.state_dict(), [each.grad for each in model.parameters()]))
    torch.testing.assert_close(results[1], results[0], rtol=0, atol=0)
    assert run.stats.replays == 5


def test_a_module_that_is_called_twice_before_the_backward_pass_and_gives_input_gradients():
    results = []
    for is_graphed in (False, True):
        model = network()
        run, found = graphed_module(model) if is_graphed else model, []
        for _ in range(6):
            one, other = (batch()[0].requires_grad_() for _ in range(2))
            loss = (run(one) - run(other)).square().sum()
            found.append(torch.autograd.grad(loss, [one, other], retain_graph=True))
            loss.backward()
        results.append((found, [each.grad for each in model.parameters()], model.state_dict()))
    torch.testing.assert_close(results[1], results[0])
    assert run.stats.replays == 5


def test_gradients_of_any_type_and_layout_outlast_later_passes():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.filters = nn.Parameter(torch.randn(4, 3, 3, 3).to(memory_format=torch.channels_last))
            self.wide = nn.Parameter(torch.randn(5, dtype=torch.float64))
            self.scalar = nn.Parameter(torch.tensor(2.0))
            self.summed = nn.Parameter(torch.randn(2, 3))

        def forward(self, x):
            images = nn.functional.conv2d(x, self.filters).square().mean()
            return (images * self.scalar + self.summed.sum() * x.mean()) * self.wide

    model = Mixed().cuda()
    fast = graphed_module(model)
    inputs = torch.randn(6, 2, 3, 8, 8, device="cuda")
    found, expected = (
        [torch.autograd.grad(run(x).sum(), list(model.parameters())) for x in inputs] for run in (fast, model)
    )
    torch.testing.assert_close(found, expected)
    assert fast.stats.replays == 4


def test_a_backward_pass_whose_activations_or_weights_are_gone_is_refused():
    model = network()
    fast = graphed_module(model)
    for _ in range(3):
        kept = fast(batch()[0]).sum()
        kept.backward(retain_graph=True)
    later = fast(batch()[0]).sum()
    with pytest.raises(RuntimeError, match="a later call"):
        kept.backward()
    with torch.no_grad():
        model[0].weight.add_(1)
    with pytest.raises(RuntimeError, match="a weight of the graphed module has changed"):
        later.backward()


def test_a_recurrent_layer_is_refused_as_a_module_and_replays_in_a_step():
    model, x = nn.LSTM(8, 8).cuda(), torch.randn(5, 2, 8, device="cuda")
    fast = graphed_module(model)
    fast(x), fast(x)
    with pytest.raises(ValueError, match="use graphed_step"):
        fast(x)

    def trained(model, is_graphed):
        optimizer = OPTIMIZERS["sgd"](model)

        def step(x):
            model(x)[0].square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()

        run = graphed_step(step, model, optimizer) if is_graphed else step
        for _ in range(8):
            run(x)
        assert not is_graphed or run.stats.replays >= 4
        return model.state_dict()

    twin = nn.LSTM(8, 8).cuda()
    twin.load_state_dict(model.state_dict())
    torch.testing.assert_close(trained(model, True), trained(twin, False))


def test_a_step_that_waits_for_the_gpu_is_refused_and_training_can_go_on():
    model = network()
    optimizer = OPTIMIZERS["sgd"](model)
    plain = stepper(model, optimizer)
    step = graphed_step(
        lambda x, y: torch.full((), plain(x, y, False).item(), device="cuda"), model, optimizer
    )
    for _ in range(3):
        step(*batch())
    before = [each.grad.clone() for each in model.parameters()]
    with pytest.raises(RuntimeError, match=r"cannot be captured.*\.item\(\)"):
        step(*batch())
    torch.testing.assert_close([each.grad for each in model.parameters()], before, rtol=0, atol=0)
    assert_trains_as_eager("step", lambda step, *_: [step(*batch()) for _ in range(6)])


def test_what_cannot_be_graphed_is_named():
    model = network()
    optimizer = OPTIMIZERS["sgd"](model)
    with pytest.raises(ValueError, match="Adam only if it is made with capturable=True"):
        graphed_step(print, model, torch.optim.Adam(model.parameters()))
    with pytest.raises(TypeError, match="the model must be"):
        graphed_step(print, optimizer, model)
    with pytest.raises(ValueError, match="must be on one GPU, and are on cpu"):
        graphed_module(nn.Linear(1, 1))
    step, (x, y) = graphed_step(stepper(model, optimizer), model, optimizer), batch()
    with pytest.raises(ValueError, match=r"args\[1\] is on cpu"):
        step(x, y.cpu())
    with pytest.raises(TypeError, match=r"kwargs\['update'\] must be a tensor, a number"):
        step(x, y, update=object())
    with pytest.raises(ValueError, match="requires a gradient"):
        step(x.requires_grad_(), y)
