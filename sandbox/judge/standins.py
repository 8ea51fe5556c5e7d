"""What `import solution` gives a test: a module, and names in it, that call across when they are used."""

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from sandbox.judge.faults import CannotCross
from sandbox.wire.mirrors import SPECIAL, call_special, special_method

if TYPE_CHECKING:
    from sandbox.judge.student import Student

student: "Student | None" = None
"""None while the tests are being collected."""


def current() -> "Student":
    if student is None:
        raise CannotCross(
            "The submission is used while the tests are being collected. Move this into a test or a "
            "fixture: the cases must not depend on the student's code."
        )
    return student


class Name:
    """A name in the submission, imported before there is a submission."""

    __slots__ = ("_module", "_path")
    _module: str
    _path: tuple[str, ...]

    def __init__(self, module: str, path: tuple[str, ...]) -> None:
        object.__setattr__(self, "_module", module)
        object.__setattr__(self, "_path", path)

    def __getattr__(self, name: str) -> Any:
        if student is not None:
            return getattr(resolved(self), name)
        if name == "__name__":
            return self._path[-1]
        # pytest probes whatever it finds in a test module.
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return Name(self._module, (*self._path, name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(resolved(self), name, value)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return resolved(self)(*args, **keywords)

    def __repr__(self) -> str:
        return ".".join(self._path)

    def __hash__(self) -> int:
        return hash(resolved(self))

    def __bool__(self) -> bool:
        return bool(resolved(self))

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, resolved(self))

    def __subclasscheck__(self, cls: type) -> bool:
        return issubclass(cls, resolved(self))

    def __mro_entries__(self, bases: object) -> None:
        raise CannotCross("A test cannot extend one of the submission's classes.")


def _forward(name: str) -> Callable[..., Any]:
    # The operator module tries the other operand too, as the interpreter would.
    apply = getattr(operator, name, None)

    def forward(self: Name, *args: Any) -> Any:
        value, others = resolved(self), [resolved(arg) for arg in args]
        if apply:
            return apply(value, *others)
        if name[2] == "r" and f"__{name[3:]}" in SPECIAL and not special_method(type(value), name):
            return getattr(operator, f"__{name[3:]}")(*others, value)
        return call_special(value, name, *others)

    return forward


for _special in SPECIAL - {"__call__", "__repr__", "__hash__", "__bool__"}:
    setattr(Name, _special, _forward(_special))


class Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__file__" and student:
            return student.source_path(self.__name__)
        if name[:2] == "__" and name not in ("__doc__", "__version__"):
            raise AttributeError(name)
        if student is None:
            return Name(self.__name__, (name,))
        # Not through the handle, which keeps back names such as `sub` and `equals`.
        return student.connection.request("get", student.module(self.__name__), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name[:2] == "__" or type(value) is Module:
            super().__setattr__(name, value)
        elif not current().connection.closed:
            setattr(remote(self), name, value)

    def __delattr__(self, name: str) -> None:
        if not current().connection.closed:
            delattr(remote(self), name)

    def __dir__(self) -> Iterable[str]:
        return dir(remote(self)) if student else []

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        # `monkeypatch` and `patch` look here for what to put back.
        return _Globals(self) if student else _own_vars(self)


_own_vars: Callable[[ModuleType], dict[str, Any]] = vars(ModuleType)["__dict__"].__get__


class _Globals(Mapping[str, Any]):
    def __init__(self, module: Module) -> None:
        self._module = module

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self._module, name)
        except AttributeError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return (name for name in dir(self._module) if name[:2] != "__")

    def __len__(self) -> int:
        return sum(1 for _ in self)


STAND_INS = (Name, Module)


def resolved(value: Any) -> Any:
    if type(value) is not Name:
        return value
    return reduce(getattr, value._path[1:], current().value(value._module, value._path[0]))


def remote(value: Name | Module) -> Any:
    return current().module(value.__name__) if type(value) is Module else resolved(value)


def origin(name: Name) -> tuple[str, str]:
    return name._module, name._path[0]


class Finder:
    """Makes the submission's modules importable, ahead of any file of the same name."""

    def __init__(self, names: Mapping[str, list[str]]) -> None:
        self._names = names
        self.roots = {module.partition(".")[0] for module in names}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in self._names or any(known.startswith(f"{name}.") for known in self._names):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> Module:
        module = Module(spec.name)
        del _own_vars(module)["__doc__"]
        return module

    def exec_module(self, module: Module) -> None:
        if "__all__" in _own_vars(module):
            current().reload(module.__name__)
        _own_vars(module)["__all__"] = [
            name for name in self._names.get(module.__name__, []) if name[0] != "_"
        ]

    def install(self) -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] in self.roots]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)


Module.__doc__ = property(lambda self: Module.__getattr__(self, "__doc__") if student else None)  # type: ignore[assignment]
