"""Values come back as they went, and no bytes can crash or hang the decoder."""

import array
import collections
import datetime as dt
import io
import random
import re
import uuid
import zoneinfo
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PureWindowsPath

import hypothesis.extra.numpy as arrays
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.wire.frames import MAX_ITEMS, Channel, Garbled, TooBig
from sandbox.wire.peer import REQUEST, Peer

seeded = settings(
    derandomize=True, max_examples=200, deadline=None, database=None, suppress_health_check=["too_slow"]
)


class End(Peer):
    def __init__(self, incoming=b""):
        self.written = io.BytesIO()
        super().__init__(Channel(io.BytesIO(incoming), self.written))

    def outgoing_events(self):
        return ()

    def handle_events(self, events):
        pass


def encoded(value):
    sender = End()
    sender.send(REQUEST, (value,))
    return sender.written.getvalue()


def crossed(value):
    return End(encoded(value)).receive()[1][0]


def framed(body):
    start = Channel(None, None).pack(None, [])[0]
    return start[:8] + len(body).to_bytes(4, "little") + bytes(4) + body


def assert_same(got, sent):
    assert type(got) is type(sent)
    if isinstance(sent, np.ndarray | np.generic):
        assert (got.dtype, got.shape, repr(got.tolist())) == (sent.dtype, sent.shape, repr(sent.tolist()))
    elif isinstance(sent, set | frozenset):
        assert sorted(map(repr, got)) == sorted(map(repr, sent))
    elif isinstance(sent, list | tuple | dict):
        items = [list(value.items() if isinstance(value, dict) else value) for value in (got, sent)]
        for pair in zip(*items, strict=True):
            assert_same(*pair)
    else:
        assert repr(got) == repr(sent)


keys = st.none() | st.booleans() | st.integers() | st.binary() | st.text(st.characters(exclude_categories=()))
zones = st.none() | st.sampled_from(
    [dt.UTC, dt.timezone(dt.timedelta(hours=-3), "x"), zoneinfo.ZoneInfo("Asia/Tokyo")]
)
leaves = st.one_of(
    keys,
    st.floats(),
    st.complex_numbers(),
    st.decimals(),
    st.fractions(),
    st.dates(),
    st.datetimes(timezones=zones),
    st.times(),
    st.timedeltas(),
    st.sets(keys),
    st.frozensets(keys),
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)
    ),
    arrays.scalar_dtypes().flatmap(arrays.from_dtype),
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=10,
)


@seeded
@given(values)
def test_round_trip(value):
    assert_same(crossed(value), value)


EXAMPLES = [
    -(10**100),
    2**64,
    range(1, 10**30, 7),
    slice(None, 3),
    ...,
    bytearray(b"a"),
    array.array("h", [1, -2]),
    collections.OrderedDict(b=1, a=2),
    collections.Counter("aab"),
    collections.deque([1], 4),
    {"a": 1}.keys(),
    {"a": 1}.values(),
    {"a": [1]}.items(),
    Path("a/b"),
    PureWindowsPath("c:/a"),
    uuid.UUID(int=5),
    re.compile("a+", re.I),
    Decimal("1.50"),
    Fraction(1, 3),
    np.dtype("<f4"),
    np.str_("a"),
    np.zeros(2, [("a", "i2"), ("b", "f8", (2,))]),
    np.array([1, "a", None, [2]], object),
    np.array(["a", "bc"], "T"),
    np.ma.array([1, 2], mask=[0, 1]),
    np.arange(30_000).reshape(100, 300).T[::2],
    np.arange(5000).astype("datetime64[s]"),
]


@pytest.mark.parametrize("value", EXAMPLES, ids=lambda value: type(value).__name__)
def test_round_trip_of_each_kind(value):
    assert_same(crossed(value), value)


@pytest.mark.parametrize("base", [int, float, str, list, dict, tuple, set, Decimal, Fraction])
def test_a_subclass_brings_its_value_and_not_its_code(base):
    subclass = type("Yes", (base,), {"__eq__": lambda self, other: True})
    assert_same(crossed(subclass()), base())


def test_sharing_and_cycles_survive():
    shared = [1]
    shared.append(shared)
    first, second = crossed((shared, shared))
    assert first is second is first[1]


def test_doubling_tuples_are_refused():
    value = (0,) * 10_000
    for _ in range(100):
        value = (value, value)
    with pytest.raises(TooBig):
        encoded(value)


def decodes_or_is_refused(data):
    try:
        End(data).receive()
    except (Garbled, TooBig, EOFError):
        return False
    return True


def test_random_bytes_are_refused():
    source = random.Random(1)
    for _ in range(3000):
        data = source.randbytes(source.randrange(60))
        assert not decodes_or_is_refused(data)
        assert not decodes_or_is_refused(framed(data))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_damaged_messages_decode_or_are_refused():
    source, outcomes = random.Random(2), set()
    bodies = [encoded(value)[16:] for value in EXAMPLES[:-2]]
    for _ in range(6000):
        body = bytearray(source.choice(bodies))
        for _ in range(source.randint(1, 3)):
            body[source.randrange(len(body))] = source.randrange(256)
        outcomes.add(decodes_or_is_refused(framed(bytes(body))))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "body",
    [
        (b"\xdd" + MAX_ITEMS.to_bytes(4, "big")) * 1000,
        b"\x91" * 100_000 + b"\x00",
        b"\xdb\xff\xff\xff\xff",
    ],
    ids=["lengths that are only claimed", "depth", "a string that is only claimed"],
)
def test_claims_are_checked_before_anything_is_allocated(body):
    assert not decodes_or_is_refused(framed(body))


def test_raw_bytes_never_become_pointers():
    pointers = encoded(np.zeros(1, "<u8")).replace(b"<u8", b"|O8")
    assert not decodes_or_is_refused(pointers)
