"""GRNReadout, against ridge and against its own equation."""

import pickle
import signal
import threading

import numpy as np
import pytest

import echogate as eg
from echogate.metrics import mse, nrmse

U = np.random.default_rng(0).uniform(-1, 1, 1500)
Y = abs(U) * np.sign(np.roll(U, 1))  # kinks and jumps, which a linear readout cannot follow


def quick(n_threads=None, **options):
    readout = eg.GRNReadout(**{"hidden_size": 16, "n_components": 6, "max_epochs": 30} | options)
    return eg.ESN(20, readout=readout, washout=20, n_threads=n_threads, random_state=0)


def ridge():
    return quick().set_params(readout=eg.StandardRidge())


@pytest.mark.slow
def test_santa_fe_laser():
    laser = pytest.importorskip("reservoirpy.datasets").santafe_laser().ravel()
    models = (eg.ESN(300, readout=eg.GRNReadout(), random_state=seed) for seed in range(5))
    errors = [
        mse(laser[5001:7001], model.fit(laser[:5001]).predict(laser[5000:7000])) for model in models
    ]
    assert np.median(errors) <= 2.5


def test_narma10_loses_nothing_to_ridge():
    u, y = eg.datasets.narma(6000)
    blended, linear = (
        nrmse(
            y[4000:],
            eg.ESN(300, readout=readout, random_state=0).fit(u[:4000], y[:4000]).predict(u[4000:]),
        )
        for readout in (eg.GRNReadout(), eg.StandardRidge())
    )
    assert blended <= 1.03 * linear


def test_each_output_gets_its_own_blend():
    noise = np.random.default_rng(1).standard_normal(len(U))
    y = np.c_[Y, np.roll(U, 2), noise]
    blended, linear = (
        model.set_params(tune=False).fit(U[:1000], y[:1000]).predict(U[1000:])
        for model in (quick(max_epochs=300), ridge())
    )
    assert mse(Y[1000:], blended[:, 0]) < 0.5 * mse(Y[1000:], linear[:, 0])
    np.testing.assert_allclose(blended[:, 1:], linear[:, 1:], atol=1e-9)


def test_far_from_the_training_data_it_is_ridge():
    blended, linear = (model.fit(U, Y).predict(100 + U[:50]) for model in (quick(), ridge()))
    np.testing.assert_allclose(blended, linear, rtol=1e-9)


def test_components_match_an_svd(tmp_path):
    model = quick().fit(U, Y)
    model.save(tmp_path / "model")
    saved = eg._core.read_model_file(tmp_path / "model")["members"][0]["readout"]
    features = model.transform(U, initial_state=np.zeros(20), features=True)[20:]
    ours = (features @ saved["weights"].T + saved["intercept"])[:, 1:] * np.sqrt(np.arange(1, 7))
    leading = np.linalg.svd(features - features.mean(0), full_matrices=False)[0][:, :3]
    np.testing.assert_allclose(ours.T @ ours / len(ours), np.eye(6), atol=1e-8)
    np.testing.assert_allclose(
        abs(leading.T @ ours[:, :3]) / np.sqrt(len(ours)), np.eye(3), atol=0.02
    )


def test_context_picks_each_series_function():
    series = U.reshape(10, 150, 1)
    gain = np.resize([100.0, 300.0], (10, 1))
    y = series * (gain[:, None] - 200)
    model = quick().fit(series[:8], y[:8], context=gain[:8])
    predicted = model.predict(series[8:], context=gain[8:])
    assert nrmse(y[8:, 20:], predicted[:, 20:]) < 0.1
    stream = model.stream(context=gain[9])
    np.testing.assert_allclose([stream.step(row) for row in series[9]], predicted[1], atol=1e-8)
    with pytest.raises(ValueError, match="context"):
        model.predict(series[8:])


def test_generate_feeds_back_what_predict_gives():
    series = [0.3]
    for _ in range(1500):
        series.append(1.9 * min(series[-1], 1 - series[-1]))  # the tent map
    model = quick().fit(series)
    generated = model.generate(5)
    driven = model.predict(np.r_[series[-1], generated[:-1]])
    np.testing.assert_allclose(generated, driven, atol=1e-9)
    assert abs(generated - ridge().fit(series).generate(5)).max() > 1e-4


def test_sample_weights_reach_the_networks():
    lied_about = np.random.default_rng(1).random(len(U)) < 0.5
    y = np.where(lied_about, -Y, Y)
    model = quick(max_epochs=60).fit(U, y, sample_weight=np.where(lied_about, 1e-4, 1))
    assert mse(Y, model.predict(U)) < 0.6 * mse(Y, ridge().fit(U, Y).predict(U))


@pytest.mark.parametrize(
    "options",
    [
        {"hidden_size": 9},
        {"n_components": 500},
        {"n_blocks": 2},
        {"n_folds": 3},
        {"dropout": 0.1},
        {"max_epochs": "auto"},
        {"batch_size": 20},
        {"learning_rate": 0.03},
        {"weight_decay": 0.2},
        {"patience": 1},
        {"max_rows": 700},
        {"reg": 10.0},
    ],
    ids=str,
)
def test_each_option_takes_effect_and_survives_a_round_trip(options, tmp_path):
    model = quick(**options).fit(U, Y)
    predicted = model.predict(U)
    assert not np.array_equal(predicted, quick().fit(U, Y).predict(U))
    model.save(tmp_path / "model")
    for other in (eg.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert other.readout == model.readout
        np.testing.assert_array_equal(other.predict(U), predicted)


def test_threads_change_nothing():
    np.testing.assert_array_equal(quick(1).fit(U, Y).predict(U), quick(3).fit(U, Y).predict(U))


@pytest.mark.parametrize(("u", "y"), [(U[:21], Y[:21]), (U[:24], Y[:24]), (0 * U, Y), (U, 0 * Y)])
def test_with_nothing_to_learn_it_is_ridge(u, y):
    np.testing.assert_allclose(
        quick().fit(u, y).predict(U), ridge().fit(u, y).predict(U), atol=1e-9
    )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n_folds": 1}, ValueError, "n_folds"),
        ({"n_components": 0}, ValueError, "n_components"),
        ({"dropout": 2}, ValueError, "dropout"),
        ({"learning_rate": 1e9}, eg.NumericalError, "diverged"),
        ({"hidden_size": 10**7}, MemoryError, r"needs \d+ bytes"),
        ({"max_epochs": 10**9, "patience": None}, KeyboardInterrupt, None),
    ],
)
def test_a_failed_fit_keeps_the_earlier_one(options, error, message):
    model = quick().fit(U, Y)
    before = model.predict(U)
    if error is KeyboardInterrupt:
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(error, match=message):
        model.set_params(readout=eg.GRNReadout(**options)).fit(U, Y)
    np.testing.assert_array_equal(model.predict(U), before)


@pytest.mark.parametrize(
    "damage",
    [
        lambda head: head.update(blend=np.ones(2)),
        lambda head: head.update(blend=np.full(1, np.nan)),
        lambda head: head.update(reach=-1.0),
        lambda head: head.update(networks=[]),
        lambda head: head["networks"].append(eg.nn.GRNStack(7, 2, 1)._native.to_record()),
        lambda head: head["context"].update(offset=np.ones(1), scale=np.ones(1)),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(damage, tmp_path):
    quick().fit(U, Y).save(tmp_path / "model")
    record = eg._core.read_model_file(tmp_path / "model")
    damage(record["members"][0]["readout"]["head"])
    eg._core.write_model_file(tmp_path / "model", record)
    with pytest.raises(eg.FormatError):
        eg.load(tmp_path / "model")
