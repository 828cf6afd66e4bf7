"""The default ESNClassifier: against its equations in NumPy, and on sequences as they come."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg
from echogate import _core


def tones(labels, steps, seed=0, noise=0.2, spacing=0.3):
    rng = np.random.default_rng(seed)
    rates = 0.3 + spacing * np.asarray(labels)[:, None]
    clean = np.sin(rates * np.arange(steps) + rng.uniform(0, 6, rates.shape))
    return clean + noise * rng.normal(size=clean.shape)


LABELS = np.arange(60) % 2


def classifier(res_size=256, **options):
    return eg.ESNClassifier(res_size, **{"random_state": 0, **options})


def record_of(model, tmp_path):
    model.save(tmp_path / "model")
    return _core.read_model_file(tmp_path / "model")


def plain_pool(reservoir, u, known):
    """One reservoir's five features of each unit, from bridged channels and their known values."""
    way = -1 if reservoir["backwards"] else 1
    u, known = (part[::way, reservoir["channels"]] for part in (u, known))
    d, steps, observed = reservoir["dilation"], np.arange(len(u)), known.any(axis=1)

    def ago(lag):
        return u[np.maximum(steps - lag, 0)]

    heard = {
        "level": u,
        "step_change": u - ago(1),
        "change": u - ago(d),
        "smooth_change": sum(ago(k) - ago(k + d) for k in range(d)),
    }[reservoir["view"]]
    bias, W_in = reservoir["weights"][:, 0], reservoir["weights"][:, 1:]
    x = np.zeros((len(u), len(bias)))
    for t in steps:
        earlier = np.roll(x[t - d], 1) if t >= d else 0
        a = np.clip(0.88 * earlier + W_in @ heard[t] + bias, -1.5, 1.5)
        x[t] = a - 4 * a**3 / 27
    above = np.clip(128 * (x[:, :, None] - reservoir["thresholds"]) + 0.5, 0, 1)
    windows = np.maximum(0, 1 - abs((2 * steps[:, None] + 1) / len(u) - np.arange(len(bias)) % 3))
    crossed = abs(np.diff(above[:, :, 3], axis=0))[observed[1:] & observed[:-1]]
    return [
        *above[observed, :, :2].mean(axis=0).T,
        np.average(above[observed, :, 2], axis=0, weights=windows[observed]),
        crossed.mean(axis=0),
        x[observed].max(axis=0),
    ]


def plain_features(record, sequence):
    def scaled(values, scaler):
        return (values - scaler["offset"].ravel()) / scaler["scale"].ravel()

    known, steps = ~np.isnan(sequence), np.arange(len(sequence))
    pairs = zip(sequence.T, known.T, strict=True)
    bridged = np.transpose([np.interp(steps, steps[has], values[has]) for values, has in pairs])
    u = scaled(bridged, record["scaler"])
    pooled = np.hstack([plain_pool(reservoir, u, known) for reservoir in record["dilated"]])
    return scaled(pooled.ravel(), record["feature_scaler"])


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-8), ("float32", 2e-3)])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_features_follow_the_equations(bidirectional, dtype, tolerance, tmp_path):
    rng = np.random.default_rng(0)
    sequences = [rng.normal(size=(steps, 3)) for steps in [1100, 4, *rng.integers(60, 200, 17)]]
    sequences[2][10:25] = sequences[3][:5, 0] = sequences[4][-7:, 1:] = np.nan
    model = classifier(61, bidirectional=bidirectional, dtype=dtype).fit(sequences, LABELS[:19])
    record = record_of(model, tmp_path)
    assert len({reservoir["view"] for reservoir in record["dilated"]}) == 4
    assert len({reservoir["dilation"] for reservoir in record["dilated"]}) > 4
    expected = [plain_features(record, sequence) for sequence in sequences]
    assert np.shape(expected) == (19, 61 * 5 * (1 + bidirectional))
    assert_allclose(model.transform(sequences), expected, atol=tolerance)


@pytest.mark.parametrize(("units", "count"), [(40, 60), (40, 200), (8, 200), (40, 6000)])
@pytest.mark.parametrize("reg", [0.0, 3.0])
def test_a_given_penalty_gives_weighted_ridge(units, count, reg):
    labels = np.arange(count) % 3
    X, weights = tones(labels, 30, noise=1), np.arange(count) % 5 * (1 + labels)
    # In float32 a saturated unit's highest state varies by rounding, and the oracle fits that.
    model = classifier(units, reg=reg, dtype="float64").fit(X, labels, weights)
    F = model.transform(X)
    expected = plain.ridge(F, np.eye(3)[labels], max(reg, 1e-9), weights=weights)(F)
    assert_allclose(model.decision_function(X), expected, atol=1e-8 if reg else 1e-3)


def test_the_penalty_follows_the_noise(tmp_path):
    labels = np.arange(300) % 2
    clean, noisy = (
        record_of(classifier(100).fit(tones(labels, 40, noise=noise), labels), tmp_path)
        for noise in (0.0, 3.0)
    )
    assert noisy["readout"]["penalty"] > 10 * clean["readout"]["penalty"]


@pytest.mark.parametrize("count", [60, 700], ids=["dual", "primal"])
def test_neither_threads_nor_company_change_a_result(count):
    labels = np.arange(count) % 2
    X = [tone[: 40 + 13 * row % 60] for row, tone in enumerate(tones(labels, 100))]
    one, three = (classifier(100, n_threads=n).fit(X, labels) for n in (1, 3))
    assert_array_equal(one.predict_proba(X), three.predict_proba(X))
    assert_array_equal(one.transform(X[7:8])[0], one.transform(X)[7])


def test_many_sequences_get_fewer_units():
    labels = np.arange(2500) % 2
    X = tones(labels, 12)
    few, many = (classifier("auto").fit(X[:count], labels[:count]) for count in (60, 2500))
    assert [model.transform(X[:1]).size for model in (few, many)] == [5 * 2048, 5 * 320]
    assert many.score(tones(labels, 12, seed=1), labels) > 0.95


@pytest.mark.parametrize("steps", [30, 200, 3000])
def test_another_length_than_in_training(steps):
    model = classifier("auto").fit(tones(LABELS, 100), LABELS)
    assert model.score(tones(LABELS, steps, seed=1), LABELS) > 0.95


def test_a_sequence_of_one_step_has_an_answer():
    X = [tone[: 1 + row] for row, tone in enumerate(tones(LABELS, 60))]
    probabilities = classifier().fit(X, LABELS).predict_proba(X[:2])
    assert_allclose(probabilities.sum(axis=1), 1)


def test_where_a_pattern_lies_can_tell_the_classes_apart():
    def bumps(seed):
        rng = np.random.default_rng(seed)
        places = 150 + 300 * LABELS + rng.integers(-30, 30, 60)
        return np.exp(-((np.arange(600) - places[:, None]) ** 2) / 8) + rng.normal(
            0, 0.1, (60, 600)
        )

    assert classifier("auto").fit(bumps(0), LABELS).score(bumps(1), LABELS) > 0.9


def test_one_telling_channel_among_noisy_ones():
    def channels(seed):
        noise = np.random.default_rng(seed).normal(size=(60, 80, 15))
        return np.dstack([noise, tones(LABELS, 80, seed)])

    assert classifier("auto").fit(channels(0), LABELS).score(channels(1), LABELS) > 0.9


@pytest.mark.parametrize("pooling", ["auto", "mean", "last"])
@pytest.mark.parametrize("side", ["end", "start"])
def test_nan_at_the_ends_is_padding(pooling, side):
    ragged = [tone[: 20 + 7 * row % 40] for row, tone in enumerate(tones(LABELS, 60))]
    padded = np.full((60, 60), np.nan)
    for row, tone in zip(padded, ragged, strict=True):
        row[slice(len(tone)) if side == "end" else slice(-len(tone), None)] = tone
    expected = classifier(40, pooling=pooling).fit(ragged, LABELS).predict_proba(ragged)
    result = classifier(40, pooling=pooling).fit(padded, LABELS).predict_proba(padded)
    assert_array_equal(result, expected)


@pytest.mark.parametrize("pooling", ["auto", "mean"])
def test_nan_inside_is_a_gap(pooling):
    whole, unseen = tones(LABELS, 100), tones(LABELS, 100, seed=1)
    scattered = np.random.default_rng(0).random(whole.shape) < 0.2
    long_gap = np.broadcast_to(abs(np.arange(100) - 50) < 10, whole.shape)
    for gaps in (scattered, long_gap):
        for train in (whole, np.where(gaps, np.nan, whole)):
            model = classifier(pooling=pooling).fit(train, LABELS)
            assert model.score(np.where(gaps, np.nan, unseen), LABELS) > 0.9


def test_a_channel_with_no_values_stands_at_its_mean():
    X = np.dstack([tones(LABELS, 50), 7 + tones(LABELS, 50, seed=1)])
    model = classifier(pooling="mean").fit(X, LABELS)
    missing, filled = X.copy(), X.copy()
    missing[:, :, 1], filled[:, :, 1] = np.nan, X[:, :, 1].mean()
    assert_allclose(model.transform(missing), model.transform(filled), atol=1e-12)


def test_channels_first_takes_the_other_layout():
    X = np.dstack([tones(LABELS, 50), tones(LABELS, 50, seed=1)])
    ragged = [sequence[: 20 + row // 2] for row, sequence in enumerate(X)]
    for usual, turned in [
        (X, X.transpose(0, 2, 1)),
        (ragged, [sequence.T for sequence in ragged]),
        (X[:, :, 0], X[:, None, :, 0]),
        (X[:, :, 0], X[:, :, 0]),
    ]:
        expected = classifier(40).fit(usual, LABELS).predict_proba(usual)
        model = classifier(40, channels_first=True).fit(turned, LABELS)
        assert_array_equal(model.predict_proba(turned), expected)


def test_the_wrong_layout_is_named():
    X = tones(LABELS, 50)
    with pytest.raises(ValueError, match="channels_first=True"):
        classifier().fit(X[:, None], LABELS)
    with pytest.raises(ValueError, match="channels_first=True"):
        classifier().fit(X, LABELS).predict(X[:, None])
    with pytest.raises(ValueError, match="channels_first=False"):
        classifier(channels_first=True).fit(X[:, :, None], LABELS)


RARE = (np.arange(300) % 10 == 0).astype(int)


@pytest.mark.parametrize("options", [{}, {"pooling": "mean"}, {"reg": 1e4}], ids=str)
def test_class_weight_finds_more_of_a_rare_class(options):
    X, unseen = (tones(labels, 40, 1, 1.2, 0.15) for labels in (RARE, np.ones(500)))

    def fitted(class_weight, sample_weight=None):
        return classifier(class_weight=class_weight, **options).fit(X, RARE, sample_weight)

    balanced = fitted("balanced")
    assert balanced.predict(unseen[300:]).mean() > fitted(None).predict(unseen[300:]).mean() + 0.1
    for same in (fitted({0: 5 / 9, 1: 5, 2: 1}), fitted(None, np.where(RARE, 5, 5 / 9))):
        assert_allclose(same.predict_proba(unseen), balanced.predict_proba(unseen), atol=1e-6)


def test_a_sequence_of_no_weight_is_left_out():
    X = tones(LABELS, 50)
    expected = classifier(standardize=False).fit(X[:40], LABELS[:40]).predict_proba(X)
    model = classifier(standardize=False).fit(X, LABELS, np.arange(60) < 40)
    assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize("count", [60, 1500], ids=["dual", "primal"])
def test_unfamiliar_sequences_get_even_odds(count):
    labels = np.arange(count) % 2
    model = classifier().fit(tones(labels, 100), labels)
    familiar = tones(LABELS, 100, seed=1)
    assert model.predict_proba(familiar).max(axis=1).mean() > 0.95
    noise = np.random.default_rng(0).normal(size=(60, 100))
    for strange in (noise, tones(LABELS + 4, 100), 0 * noise, 30 * familiar, familiar + 1e30):
        assert model.predict_proba(strange).max() < 0.6


def test_a_small_varied_class_is_not_taken_for_unfamiliar():
    def mixed(seed):
        odd = np.random.default_rng(seed).uniform(2, 8, 600)
        labels = (np.arange(600) % 20 == 0).astype(int)
        return tones(labels * odd, 80, seed, noise=0.05), labels

    unseen, labels = mixed(1)
    assert classifier().fit(*mixed(0)).predict_proba(unseen)[labels == 1, 1].mean() > 0.9


@pytest.mark.parametrize(
    ("entry", "value"),
    [
        ("dilation", 0),
        ("dilation", 10**9),
        ("channels", [1]),
        ("channels", []),
        ("channels", [0, 0]),
        ("thresholds", np.zeros((8, 3))),
        ("thresholds", np.zeros((9, 4))),
        ("thresholds", np.full((8, 4), np.nan)),
        ("weights", np.zeros((8, 1))),
        ("weights", np.full((8, 2), np.inf)),
    ],
)
def test_a_damaged_reservoir_is_refused(entry, value, tmp_path):
    record = record_of(classifier(16).fit(tones(LABELS, 30), LABELS), tmp_path)
    record["dilated"][0][entry] = value
    _core.write_model_file(tmp_path / "model", record)
    with pytest.raises(eg.FormatError):
        eg.load(tmp_path / "model")


@pytest.mark.parametrize("entry", ["dilated", "feature_scaler", "regions"])
def test_parts_of_another_size_are_refused(entry, tmp_path):
    record, other = (
        record_of(classifier(units).fit(tones(LABELS, 30), LABELS), tmp_path) for units in (16, 24)
    )
    _core.write_model_file(tmp_path / "model", record | {entry: other[entry]})
    with pytest.raises(eg.FormatError):
        eg.load(tmp_path / "model")
