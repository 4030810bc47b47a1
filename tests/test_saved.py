"""Pickles: they open whole, from this release and from every earlier format."""

import copy
import pickle
import resource
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import BASE_A, BASE_Y, K
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl
from sparselse._migrations import FORMAT

# Each file is a pickle of `objects()`, written by the release that introduced its format.
FOLDER = Path(__file__).with_name("saved")
# What the pickle module documents, or raises for lengths and calls that make no sense.
UNPICKLING_ERRORS = (
    AttributeError,
    EOFError,
    ImportError,
    LookupError,
    MemoryError,
    OverflowError,
    SyntaxError,
    TypeError,
)
FRAME = pd.DataFrame(BASE_A, columns=list("abcd"))
U = np.cos(K**2.0)
OUT = np.convolve(U, [0, 1, 0.5])[:64] + 0.01 * np.sin(K**3.0)


def objects():
    found = {
        "fit": sl.fit(FRAME, np.c_[BASE_Y, 1j * BASE_Y + 1], intercept=True),
        "path": sl.path(FRAME, BASE_Y + 0.3 * BASE_A[:, 1] + 0.2 * BASE_A[:, 3]),
        "validation": sl.cross_validate(
            FRAME, BASE_Y, [sl.Threshold([1, 2, 0.5, 1]), sl.Largest(1)]
        ),
        "model": sl.sysid.identify(U, OUT, 1, 2, degree=2),
        "lines": sl.spectral.lines(np.cos(0.2 * np.pi * K + 1) + U / 10, [0.1, 0.2], trend=True),
        "regressors": sl.sysid.Regressors(2, 2),
        "growing": sl.Stream(4, sl.Support(["a", "c"]), intercept=True, forgetting=0.99),
        "window": sl.Stream(4, sl.DaiPelckmans(), window=40, groups="aabb", keep=[0]),
    }
    found["stability"] = sl.stability(FRAME, BASE_Y + U / 10)
    found["models"] = sl.sysid.identify(U, np.c_[OUT, 1 - OUT], 1, 2, degree=2)
    found["tracker"] = sl.Tracker(4, intercept=True)
    found["tracker"].update(FRAME[:50], np.where(K < 30, BASE_Y, -BASE_Y)[:50])
    for k in range(5):
        found["regressors"].push(U[k], OUT[k])
    for name in ("growing", "window"):
        found[name].update(FRAME[:32], BASE_Y[:32] + 1)
        found[name].update(FRAME[32:37], BASE_Y[32:37] + 1)
    return found


def behaviour(found):
    fit, model = found["fit"], found["model"]
    streams = [
        found[name].run(FRAME.iloc[37:, ::-1], BASE_Y[37:] + 1) for name in ("growing", "window")
    ]
    numbers = [
        *(fit.coef, fit.stderr, fit.intercept, fit.threshold, fit.predict(FRAME.iloc[:, ::-1])),
        *(found["path"].coef, found["validation"].errors, found["lines"].predict(K)),
        *(model.simulate(U), found["regressors"].push(1.0, 2.0), *streams[0], *streams[1]),
    ]
    return numbers, [model.terms, found["validation"].rules, found["path"].names]


@pytest.mark.parametrize("version", [None, *range(1, FORMAT + 1)])
def test_stored_objects_behave_as_new_ones(version):
    stored = (
        (FOLDER / f"format-{version}.pickle").read_bytes() if version else pickle.dumps(objects())
    )
    assert b"sparselse._" not in stored
    (numbers, labels), expected = behaviour(pickle.loads(stored)), behaviour(objects())
    assert labels == expected[1]
    for actual, wanted in zip(numbers, expected[0], strict=True):
        assert_allclose(actual, wanted, atol=1e-9)


def test_the_kinds_that_format_2_added_behave_as_new_ones():
    def numbers(found):
        tracked = found["tracker"].run(FRAME[50:], -BASE_Y[50:]).coef
        return tracked, found["stability"].frequency, found["models"].simulate(U)

    stored = pickle.loads((FOLDER / "format-2.pickle").read_bytes())
    for actual, wanted in zip(numbers(stored), numbers(objects()), strict=True):
        assert_allclose(actual, wanted, atol=1e-9)


@pytest.mark.parametrize("name", objects())
def test_newer_and_damaged_states_are_refused(name):
    saved = objects()[name]
    kind, state = type(saved), saved.__getstate__()
    with pytest.raises(ValueError, match="upgrade sparselse"):
        kind.__new__(kind).__setstate__({**state, "format": FORMAT + 1})
    with pytest.raises(ValueError, match="damaged"):
        kind.__new__(kind).__setstate__(dict(list(state.items())[:2]))


@pytest.mark.parametrize("key", ["triangle", "rows", "counts"])
def test_a_cut_off_stream_is_refused(key):
    state = objects()["growing"].__getstate__()
    state[key] = state[key][:-1] if key == "counts" else state[key][:, :-1]
    with pytest.raises(ValueError, match="damaged"):
        sl.Stream.__new__(sl.Stream).__setstate__(state)


def test_a_field_that_a_stored_fit_lacks_takes_its_default():
    state = first_format("fit")
    del state["scalars"]["noise_order"], state["fields"]["coef_lp"]
    fit = sl.Fit.__new__(sl.Fit)
    fit.__setstate__(state)
    assert_array_equal(fit.noise_order, [0, 0])
    assert_array_equal(fit.coef_lp, np.zeros((2, 4)))
    assert_allclose(fit.coef, objects()["fit"].coef, atol=1e-12)


def test_an_object_that_was_never_set_up_raises():
    for kind, method in [(sl.Stream, "predict"), (sl.Solver, "solve")]:
        with pytest.raises(TypeError, match="not initialized"):
            getattr(kind.__new__(kind), method)(BASE_Y)


def contents(value):
    """All that an object holds, as nested values that compare."""
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, value.tobytes()
    if isinstance(value, dict):
        return {key: contents(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [contents(item) for item in value]
    return (type(value), contents(value._save())) if hasattr(value, "_save") else value


@pytest.fixture
def little_memory():
    """A damaged length can make pickle itself ask for gigabytes, before any of our code runs."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**28, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.filterwarnings("ignore")  # NumPy's, about dtypes that a flip has made
@pytest.mark.parametrize("name", [*objects(), "history"])
def test_a_flipped_bit_is_refused_or_harmless(name):
    saved = objects().get(name) or sl.Stream(4).run(BASE_A[:9], BASE_Y[:9])
    stored, expected, refused = pickle.dumps(saved), contents(saved), 0
    for bit in np.random.default_rng(0).choice(8 * len(stored), 600, replace=False):
        damaged = bytearray(stored)
        damaged[bit // 8] ^= 1 << bit % 8
        try:
            opened = pickle.loads(damaged)
        except ValueError:
            refused += 1
        except (pickle.UnpicklingError, *UNPICKLING_ERRORS):
            continue
        else:
            # A wrong length can end pickle's own reading early, with a mere piece of the data.
            assert isinstance(opened, str | bytes) or contents(opened) == expected, bit
    assert refused > 200


class AsStored:
    """Stands in for a class of the library, to get at a state before it is checked."""

    def __setstate__(self, state):
        self.state = state


class StateReader(pickle.Unpickler):
    def find_class(self, module, name):
        return AsStored if module.startswith("sparselse") else super().find_class(module, name)


def first_format(name):
    with (FOLDER / "format-1.pickle").open("rb") as file:
        return StateReader(file).load()[name].state


def with_entry(array, at, value):
    changed = np.array(array)
    changed[at] = value
    return changed


@pytest.mark.parametrize(
    ("key", "spoil"),
    [
        ("time", lambda _: 2**63 - 30),
        ("time", lambda _: -1),
        ("precision", lambda _: 0.5),
        ("names", lambda names: names[:3]),
        ("triangle", lambda table: with_entry(table, (0, 0), 2 * table[0, 0])),
        ("triangle", lambda table: with_entry(table, (4, 4), -1)),
        ("triangle", lambda table: with_entry(table, (6, 1), 0)),
        ("triangle", lambda table: with_entry(table, (7, 1), np.nan)),
        ("rows", lambda rows: np.tile(rows, (20, 1))),
        ("rows", lambda rows: with_entry(rows, (0, 5), -1)),
        *(("counts", lambda c, i=i: (*c[:i], np.nan, *c[i + 1 :])) for i in range(6)),
        *(("counts", lambda c, i=i: (*c[:i], -c[i], *c[i + 1 :])) for i in range(6)),
    ],
)
def test_format_1_streams_are_checked_by_their_ranges(key, spoil):
    state = first_format("growing")
    state["options"]["rule"] = None
    sl.Stream.__new__(sl.Stream).__setstate__(state)
    with pytest.raises(ValueError, match="damaged"):
        sl.Stream.__new__(sl.Stream).__setstate__({**state, key: spoil(state[key])})


@pytest.mark.parametrize(
    ("name", "kind", "spoil"),
    [
        ("model", sl.sysid.Model, lambda state: state.update(degree=2**20)),
        ("model", sl.sysid.Model, lambda state: state.update(degree=1)),
        ("regressors", sl.sysid.Regressors, lambda state: state.update(lags=((1, 2**40), (0,)))),
        ("path", sl.Path, lambda state: state.update(rss=state["rss"][1:])),
        ("lines", sl.spectral.Lines, lambda state: state.update(phases=np.empty(0))),
    ],
)
def test_other_format_1_objects_are_checked_by_their_ranges(name, kind, spoil):
    state = first_format(name)
    if "fit" in state:
        state["fit"] = objects()[name].fit
    kind.__new__(kind).__setstate__(dict(state))
    spoil(state)
    with pytest.raises(ValueError, match="damaged"):
        kind.__new__(kind).__setstate__(state)


CLONES = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


class Logged(sl.Stream):
    __slots__ = ("unit",)

    def __init__(self, log):
        super().__init__(4)
        self.log, self.unit = log, "V"


class Strict(sl.Calibrated):
    def __init__(self):
        super().__init__(alpha=1e-9)


@pytest.mark.parametrize("clone", CLONES)
def test_subclasses_keep_their_attributes(clone):
    stream = Logged([1, 2])
    stream.update(BASE_A, BASE_Y)
    other = clone(stream)
    assert (type(other), other.log, other.unit, other.n_samples) == (Logged, [1, 2], "V", 64)
    assert clone(Strict()) == Strict()
    assert sl.fit(BASE_A, BASE_Y, clone(Strict())).support.sum() == 2


@pytest.mark.parametrize("clone", CLONES)
def test_masks_and_labels_survive(clone):
    with pytest.raises(ValueError, match="mask of Support has 3"):
        sl.fit(BASE_A, BASE_Y, clone(sl.Support([True, False, False])))
    limits = pd.Series([9, 0.1, 9, 9.0], list("dcba"))
    stream = clone(
        sl.Stream(4, sl.Threshold(limits), groups=dict(zip("dcba", "xyzz", strict=True)))
    )
    stream.update(FRAME, BASE_Y)
    assert_array_equal(clone(stream).fit().support, [0, 0, 1, 0])


def test_a_second_set_up_is_refused():
    found = objects()
    for value, arguments in [
        (found["growing"], (9,)),
        (found["regressors"], (9, 9)),
        (sl.Solver(FRAME), (BASE_A[:, :2],)),
    ]:
        names = value.names
        with pytest.raises(TypeError, match="set up already"):
            value.__init__(*arguments)
        assert value.names == names


def test_a_rule_of_no_known_kind_is_refused():
    class Mine(sl.Rule):
        pass

    with pytest.raises(TypeError, match="Mine is not a rule that the core can run"):
        sl.fit(BASE_A, BASE_Y, Mine())
