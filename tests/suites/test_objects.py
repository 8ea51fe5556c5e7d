"""A test uses the student's classes, functions and exceptions as it would in one process."""

import pytest


@pytest.fixture(params=[pytest.param("docker", marks=pytest.mark.docker), "native", "unsafe"])
def works(request, passes):
    return lambda reference, hidden, **more: passes(reference, hidden, request.param, **more)


def test_classes_operators_and_properties(works):
    works(
        '''
        import abc, collections.abc, dataclasses, enum, functools, typing
        LIMIT = 3
        NOTHING = None

        class Shape(abc.ABC):
            """A shape."""
            sides = 0
            @abc.abstractmethod
            def area(self): ...

        @functools.total_ordering
        class Square(Shape):
            sides = 4
            def __init__(self, side: float = 1): self.side = side
            @property
            def side(self): return self._side
            @side.setter
            def side(self, value):
                if value < 0: raise ValueError("negative")
                self._side = value
            def area(self): return self.side ** 2
            @classmethod
            def unit(cls): return cls(1)
            @staticmethod
            def name(): return "square"
            def __eq__(self, other): return self.side == other.side
            def __lt__(self, other): return self.side < other.side
            def __mul__(self, factor): return Square(self.side * factor)
            __rmul__ = __mul__
            def __repr__(self): return f"Square({self.side})"
            def __enter__(self): return self
            def __exit__(self, kind, error, traceback): return kind is KeyError

        class Bag(collections.abc.Sequence):
            def __init__(self, *items): self.items = list(items)
            def __getitem__(self, index): return self.items[index]
            def __len__(self): return len(self.items)

        class Colour(enum.Enum):
            RED = 1
            BLUE = 2

        class Level(enum.IntEnum):
            LOW = 1

        class Point(typing.NamedTuple):
            x: int
            y: int
            def total(self): return self.x + self.y

        class Stack(list):
            def append(self, item): super().append(item * 2)

        @dataclasses.dataclass(frozen=True, order=True)
        class Pump:
            name: str
            score: float = 0
        ''',
        """
        import collections.abc, copy, dataclasses, inspect
        import pytest
        import solution
        from solution import *

        def test_constants():
            assert type(LIMIT) is int and LIMIT == solution.LIMIT == 3 and NOTHING is None
            assert not hasattr(solution, "absent")

        def test_classes():
            square = Square(2)
            assert type(square) is Square is square.__class__ and isinstance(square, Shape)
            assert issubclass(Square, Shape) and not isinstance(square, Bag)
            assert (Square.__name__, Shape.__doc__, Square.sides, Square.name()) == ("Square", "A shape.", 4, "square")
            assert Square.unit().area() == 1 and "area" in dir(square) and vars(square) == {"_side": 2}
            with pytest.raises(TypeError, match="abstract"):
                Shape()

        def test_properties():
            square = Square()
            square.side = 5
            assert square.area() == 25 and isinstance(Square.side, property)
            with pytest.raises(ValueError, match="negative"):
                square.side = -1

        def test_operators():
            assert Square(2) * 3 == 3 * Square(2) == Square(6) != Square(1)
            assert sorted([Square(2), Square(1)]) == [Square(1), Square(2)] and Square(2) >= Square(1)
            assert repr(Square(2)) == f"{Square(2)}" == "Square(2)"
            assert copy.deepcopy(Square(2)) == Square(2)
            with pytest.raises(TypeError):
                hash(Square())
            with Square() as square:
                raise KeyError

        def test_containers():
            bag = Bag(1, 2, 3)
            assert (len(bag), bag[1:], list(reversed(bag)), bag.index(2)) == (3, [2, 3], [3, 2, 1], 1)
            assert 2 in bag and 9 not in bag and not Bag() and isinstance(bag, collections.abc.Sequence)

        @pytest.mark.parametrize("colour, value", [(Colour.RED, 1), (Colour.BLUE, 2)])
        def test_enums(colour, value):
            assert colour is Colour(value) is Colour[colour.name] and colour in list(Colour) and colour in Colour
            assert Level.LOW == 1 and Level.LOW + 1 == 2 and Level.LOW.name == "LOW"

        def test_subclasses_of_plain_types():
            point, stack = Point(1, 2), Stack()
            stack.append(2)
            assert point == (1, 2) and point.total() == 3 and isinstance(point, tuple) and stack == [4]

        def test_dataclasses():
            assert Pump("a") == Pump("a") < Pump("b") and len({Pump("a"), Pump("a")}) == 1
            assert dataclasses.is_dataclass(Pump)
            with pytest.raises(dataclasses.FrozenInstanceError):
                Pump("a").name = "b"

        def test_inspection():
            assert "self.side ** 2" in inspect.getsource(Square.area)
            assert inspect.getsource(Bag).startswith("class Bag") and "LIMIT = 3" in inspect.getsource(solution)
            side = inspect.signature(Square).parameters["side"]
            assert (side.default, side.annotation) == (1, float) and inspect.isclass(Square)
        """,
    )


def test_exceptions(works):
    works(
        """
        import json, statistics, sys

        class PumpError(Exception): pass

        class Overheated(PumpError, ValueError):
            def __init__(self, degrees):
                super().__init__(f"{degrees} degrees")
                self.degrees = degrees
            def excess(self): return self.degrees - 90

        def heat(): raise Overheated(95) from KeyError("sensor")
        def read(): open("absent")
        def parse(): json.loads("{")
        def mean(): statistics.mean([])
        def leave(): sys.exit(3)
        def call(function): return function()
        def rescue(function):
            try: function()
            except LookupError as error: return type(error).__name__, error.args
        """,
        """
        import json
        import pytest
        from solution import *

        class Own(KeyError): pass

        def fail(error):
            raise error

        @pytest.mark.parametrize("kind", [PumpError, Overheated, ValueError])
        def test_custom(kind):
            with pytest.raises(kind, match="^95 degrees$") as caught:
                heat()
            error = caught.value
            assert (error.args, error.degrees, error.excess()) == (("95 degrees",), 95, 5)
            assert type(error) is Overheated and isinstance(error.__cause__, KeyError)

        def test_library():
            assert pytest.raises(FileNotFoundError, read).value.filename == "absent"
            assert pytest.raises(json.JSONDecodeError, parse).value.lineno == 1
            assert pytest.raises(ValueError, mean).type.__name__ == "StatisticsError"
            assert pytest.raises(SystemExit, leave).value.code == 3

        def test_the_tests_own():
            error = Own("k")
            assert rescue(lambda: fail(error)) == ("Own", ("k",))
            assert pytest.raises(Own, call, lambda: fail(error)).value is error
        """,
    )


def test_generators_callbacks_and_coroutines(works):
    works(
        """
        import asyncio, concurrent.futures, functools, itertools

        def naturals(): yield from itertools.count()
        def totals():
            total = 0
            while True: total += yield total
        def apply(function, *args): return function(*args)
        def adder(n): return lambda m: n + m
        def in_threads(function):
            with concurrent.futures.ThreadPoolExecutor(4) as pool: return list(pool.map(function, range(20)))
        def twice(function):
            @functools.wraps(function)
            def wrapper(*args, **more): return 2 * function(*args, **more)
            return wrapper
        class Bell:
            def __init__(self): self.listeners = []
            def ring(self): return [listener(self) for listener in self.listeners]
        async def later(value):
            await asyncio.sleep(0)
            return value
        """,
        """
        import asyncio, concurrent.futures, inspect, io, itertools, operator
        import numpy as np
        from solution import *

        def test_generators():
            assert inspect.isgenerator(naturals()) and inspect.isgeneratorfunction(naturals)
            assert list(itertools.islice(naturals(), 3)) == [0, 1, 2]
            running = totals()
            assert [next(running), running.send(2), running.send(3)] == [0, 2, 5]

        def test_reentrant():
            def factorial(n):
                return n * apply(factorial, n - 1) if n else 1
            assert factorial(10) == 3628800 and apply(adder(1), 2) == 3

        def test_library_functions_and_iterators():
            assert apply(sum, (n for n in range(4))) == 6 and apply(np.mean, [1, 3]) == 2
            assert apply(operator.itemgetter(1), "ab") == "b" and apply(list, io.StringIO("a\\nb")) == ["a\\n", "b"]
            assert apply(str.upper, "a") == "A" and apply(np.abs, -1) == 1

        def test_stored():
            bell, heard = Bell(), []
            bell.listeners.append(heard.append)
            bell.ring()
            assert heard[0] is bell

        def test_decorator():
            @twice
            def add(a, b): return a + b
            assert add(1, b=2) == 6 and add.__name__ == "add"

        def test_threads_at_both_ends():
            assert in_threads(lambda n: -n) == [-n for n in range(20)]
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                assert list(pool.map(adder(1), range(20))) == list(range(1, 21))

        def test_coroutine():
            assert asyncio.run(later(4)) == 4
        """,
    )


def test_identity_and_changes_in_place(works):
    works(
        """
        REGISTRY = {}
        def same(value): return value
        def call(target, method, *args): return getattr(target, method)(*args)
        def double(array): array *= 2
        def spoil(items):
            items.clear()
            raise ValueError
        def remember(item, seen=[]):
            seen.append(item)
            return seen
        def known(): return list(REGISTRY)
        def link(a, b): a.next = b
        class Keeper:
            def __init__(self, items): self.items = items
            def add(self, item): self.items.append(item)
            def double(self): self.items *= 2
        class Heavy:
            def __init__(self): self.load = bytearray(b"x") * (20 << 20)
        """,
        """
        import collections, random
        import numpy as np
        import pytest
        from solution import *

        class Node:
            next = None

        @pytest.mark.parametrize("size", [3, 100_000])
        def test_in_place(size):
            items, array = list(range(size)), np.ones(size)
            call(items, "reverse")
            double(array[::2])
            assert items[0] == size - 1 and list(array[:3]) == [2, 1, 2]
            assert same(items) is items and same(array) is array
            pytest.raises(ValueError, spoil, items)
            assert items == []

        def test_other_containers():
            table, members, queue, inner = {}, {1}, collections.deque([1], 2), [1]
            call(table, "update", {"a": inner})
            call(members, "add", 2)
            call(queue, "extend", [2, 3])
            assert (table, members, list(queue)) == ({"a": [1]}, {1, 2}, [2, 3]) and table["a"] is inner

        def test_generators_advance(rng):
            assert call(rng, "random") != call(rng, "random")
            source = random.Random(1)
            assert call(source, "random") == random.Random(1).random() != source.random()

        def test_cycles():
            loop = []
            loop.append({"loop": loop})
            (copy,) = call([loop], "copy")
            assert copy is loop and loop[0]["loop"] is loop

        def test_a_large_kept_array():
            array = np.ones(10**5)
            keeper = Keeper(array)
            keeper.double()
            array[0] = 5
            keeper.double()
            assert list(array[:2]) == [10, 4]

        @pytest.mark.parametrize("size", [0, 100_000])
        def test_kept_arguments(size):
            items = [0] * size
            keeper = Keeper(items)
            keeper.add(1)
            items.append(2)
            keeper.add(3)
            assert items[size:] == [1, 2, 3] and keeper.items is items

        def test_shared_state_shows():
            assert remember(1) is remember(2)
            REGISTRY["a"] = 1
            assert known() == ["a"]

        def test_helpers_and_sentinels():
            a, b, sentinel = Node(), Node(), object()
            link(a, b)
            assert a.next is b and same(sentinel) is sentinel

        def test_objects_that_the_test_drops_are_freed():
            for _ in range(40):
                Heavy()
        """,
    )


@pytest.mark.parametrize(
    ("kept", "view"),
    [
        ("bytearray(size)", "np.frombuffer(kept, 'u1').reshape(-1)"),
        ("array.array('d', [0] * size)", "np.asarray(kept)"),
        ("np.zeros(size)", "np.lib.stride_tricks.as_strided(kept)"),
        ("np.zeros(size).view(np.recarray).copy()", "np.asarray(kept)"),
    ],
)
def test_a_returned_array_follows_the_memory_behind_it(native_grader, make_challenge, solution, kept, view):
    template = """
        import array, numpy as np
        def make(size):
            global kept
            kept = {}
            return {}
        def put(value): kept[-1] = value
    """
    hidden = """
        import pytest
        from solution import make, put
        @pytest.mark.parametrize("size", [10, 100_000])
        @pytest.mark.parametrize("calls", [1, 2])
        def test_shared(size, calls):
            made = make(size)
            for value in range(calls):
                put(value + 1)
            assert made[-1] == calls
    """
    challenge = make_challenge(template.format("np.zeros(size)", "kept"), hidden)
    report = native_grader.grade(challenge, solution(template.format(kept, view)))
    assert [case.verdict for case in report.tests] == ["passed"] * 4
