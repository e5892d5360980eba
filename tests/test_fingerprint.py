import importlib
import itertools
import logging
import os
import socket
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pandas as pd
import pytest

import santoto as st
from santoto.harness.fingerprint import fingerprint, fingerprint_v1, held_values

IMPORTS = """
import abc, cmath, collections, contextlib, enum, functools, itertools, math, operator, random, re
import datetime, fractions, pathlib, string, types, threading, typing
from dataclasses import dataclass, field
import numpy as np, pandas as pd, pydantic
import santoto as st
"""
FILES = (f"player_{n}.py" for n in itertools.count())


def define(source, file=True):
    """The `player` that some source defines, in a file or with no source to be found."""
    name, source = "<string>", IMPORTS + source
    if file:
        name = str(Path(next(FILES)).resolve())
        Path(name).write_text(source, "utf-8")
    notebook = {"__name__": "__main__"}
    exec(compile(source, name, "exec"), notebook)
    return notebook["player"]


def holding(value, before=""):
    return f"{before}\nheld = {value}\ndef player(stand): return held"


def member(text, head="class Mine:"):
    body = "".join(f"    {line}\n" for line in text.splitlines())
    return f"{head}\n{body}    def __call__(self, stand): pass\nplayer = Mine()"


HELPER = "def helper(x=0): return $"
# `$` is the number that gets edited. The first group is what format 1 could see as well.
SEEN_BY_V1 = {
    "function": "def player(stand): return $",
    "default": "def player(stand, price=$): return price",
    "keyword default": "def player(stand, *, price=$): return price",
    "closure": "def make(n): return lambda stand: n\nplayer = make($)",
    "global": holding("{'a': [$, {1.5, 'b', 'c'}]}"),
    "helper": holding("helper", HELPER),
    "partial": f"{HELPER.replace('$', 'x')}\nplayer = functools.partial(helper, x=$)",
    "plain class": member("def __init__(self): self.price = $"),
    "class": member("price = $") + "\nplayer = Mine",
    "method": member("def play(self, stand): return $") + ".play",
    "base": member("pass", "class Base:\n    def price(self): return $\nclass Mine(Base):"),
    "nested class": member("class Inner:\n    price = $"),
    "dataclass": member("price: int = $", "@dataclass\nclass Mine:"),
    "slots": member("__slots__ = ('price',)\ndef __init__(self): self.price = $"),
    "lru_cache": holding("functools.lru_cache(helper)", HELPER),
    "library function": holding("{6: math.floor, 7: math.ceil}[$]"),
    "array": holding("np.array([1.0, $])"),
    "table": holding("pd.DataFrame({'a': ['x'], 'b': [$]})"),
    "policy": "player = st.Policy(markup=$.0)",
    "f-string": "def player(s): return f'{s!r:>{s.n}}' 'a' f'b{s:.$f}{s=}'",
}
UNSEEN_BY_V1 = {
    "staticmethod": member("@staticmethod\ndef price(): return $"),
    "static library function": member("round = staticmethod({6: math.floor, 7: math.ceil}[$])"),
    "classmethod": member("@classmethod\ndef price(cls): return $"),
    "property": member("@property\ndef price(self): return $"),
    "setter": member("price = property(None, lambda self, x: $)"),
    "cached_property": member("@functools.cached_property\ndef price(self): return $"),
    "partialmethod": member("price = functools.partialmethod(max, $)"),
    "dunder": member("def __getitem__(self, key): return $"),
    "new": member("def __new__(cls): return id($) and object.__new__(cls)"),
    "post_init": member("def __post_init__(self): $ + id(self)", "@dataclass\nclass Mine:"),
    "metaclass": member("pass", "class M(type):\n    price = $\nclass Mine(metaclass=M):"),
    "inherited slot": "class Base: __slots__ = ('price',)\n"
    + member("__slots__ = ()", "class Mine(Base):")
    + "\nplayer.price = $",
    "named tuple": member("def price(self): return $", "class Mine(typing.NamedTuple):"),
    "named default": holding(
        "Row(1)._replace(b=0)", "class Row(typing.NamedTuple):\n a: int\n b: int = $"
    ),
    "dict subclass": member("def price(self): return $", "class Mine(dict):"),
    "enum": holding("Price.LOW", "class Price(enum.Enum):\n    LOW = $"),
    "int enum": holding("Price.LOW", "class Price(enum.IntEnum):\n    LOW = 1\n    HIGH = $"),
    "pydantic": holding("Row", "class Row(pydantic.BaseModel):\n    price: int = $"),
    "pydantic private": member("_price: int = $", "class Mine(pydantic.BaseModel):"),
    "regex": holding("re.compile('a{$}')"),
    "generator": holding("np.random.default_rng($)"),
    "legacy generator": holding("np.random.RandomState($).normal"),
    "random": holding("random.Random($)"),
    "defaultdict": holding("collections.defaultdict(lambda: $)"),
    "bound builtin": holding("{'a': $}.get"),
    "itemgetter": holding("operator.itemgetter($)"),
    "cycle": holding("itertools.cycle([1, $])"),
    "generator expression": holding("(n * $ for n in [1, 2])"),
    "template": holding("string.Template('$')"),
    "functions in an array": holding("np.array([helper])", HELPER),
    "function attribute": "def player(stand): return player.price\nplayer.price = $",
    "global of an inner class": "N = $\ndef player(stand):\n    class Inner: price = N",
    "global by text": "N = $\ndef player(stand): return globals()['N']",
    "docstring that is read": member("'Charge $.'\ndef prompt(self): return self.__doc__"),
}
OTHER_EDITS = {
    "decorator": "def times(n):\n"
    "    return lambda f: functools.wraps(f)(lambda stand: n * f(stand))\n"
    "@times($)\ndef player(stand): return 1",
    "contextmanager": holding("contextlib.contextmanager(helper)", HELPER),
    "cmp_to_key": holding("functools.cmp_to_key(helper)", HELPER),
    "polynomial": holding("np.polynomial.Chebyshev([1, $])"),
    "vectorize": holding("np.vectorize(helper)", HELPER),
    "singledispatch": holding("functools.singledispatch(abs)", HELPER)
    + "\nheld.register(int, helper)",
    "factory": holding(
        "Row", "@dataclass\nclass Row:\n    a: list = field(default_factory=lambda: [$])"
    ),
    "ordering": member(
        "def __lt__(self, other): return $", "@functools.total_ordering\nclass Mine:"
    ),
    "abstract": member("price = $", "class Mine(abc.ABC, typing.Generic[typing.TypeVar('T')]):"),
    "same name": holding("{6: math.sqrt, 7: cmath.sqrt}[$]"),
    "objects in a set": holding(
        "{Row(n) for n in ('a', 'b', 'c', '$')}", "class Row:\n def __init__(self, n): self.n = n"
    ),
    "sentinel": "A, B = object(), object()\n" + holding("A, B, {6: A, 7: B}[$]"),
    "lambdas on a line": "player = {6: lambda s: 1, 7: lambda s: 2}[$]",
    "handler": "def player(s):\n    try: s.a\n    except KeyError: return $",
    "libraries": holding(
        "$, pathlib.Path, threading.Lock, threading.Lock(), random.choice, int | str"
    ),
    "date": holding("datetime.date(2020, 1, $)"),
    "fraction": holding("fractions.Fraction($, 11)"),
    "read-only dictionary": holding("types.MappingProxyType({'a': $})"),
    "masked array": holding("np.ma.array([1, 2], mask=[$ == 6, False])"),
    "grouped table": holding("pd.DataFrame({'a': [1], 'b': [$]}).groupby('a')"),
    "hidden from pickle": member("def __getstate__(self): return {}") + "\nplayer.price = $",
    "long integer": holding("$ ** 10_000"),
    "version that is read": member("version = $\ndef price(self): return self.version"),
    "version of a helper": holding("Row", "class Row:\n    version = $"),
}
EDITS = SEEN_BY_V1 | UNSEEN_BY_V1 | OTHER_EDITS


@pytest.mark.parametrize("file", [True, False])
@pytest.mark.parametrize("case", EDITS)
def test_an_edit_makes_a_new_player(case, file):
    old, same, new = (fingerprint(define(EDITS[case].replace("$", n), file)) for n in "667")
    assert old == same != new


HARMLESS = {
    "docstring": ("def player(s): return 1", "def player(s):\n 'Why.'\n return 1  # so"),
    "only a docstring": ("def player(s): pass", "def player(s): 'Idle.'"),
    "inner docstrings": (
        "def player(s):\n class A:\n  def f(self): return None",
        "\n\ndef player(s):\n class A:\n  'A.'\n  def f(self):\n   'F.'\n   return None",
    ),
    "try": (
        "def player(s):\n try: s.turn\n except Exception: pass",
        "def player(s):\n try:\n  s.turn\n except Exception:\n  pass",
    ),
    "loops": (
        "def player(s):\n for a in s:\n  if a: b = a; s.f(a, b)\n  else: continue",
        "def player(s):\n for a in s:\n  if a:\n   b = a\n   s.f(a,\n b)\n  else:\n   continue",
    ),
    "signature": ("def player(s, n=1): s.a", "def player(s: dict, n: int = 1) -> None: s.a"),
    "class": (member("a = 1\ndef b(self): pass"), member("'Doc.'\ndef b(self): pass\na: int = 1")),
    "record": tuple(member(f"a: {t} = 1", "@dataclass\nclass Mine:") for t in ("int", "float")),
    "stated": (member("pass"), member("version = 2\ncaveat = 'cheats'")),
    "stated field": tuple(member(t, "@dataclass\nclass Mine:") for t in ("", "version: int = 2")),
    "stated on a function": ("player = lambda s: 1", "player = lambda s: 1\nplayer.version = 2"),
}


@pytest.mark.parametrize("file", [True, False])
@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_edit_does_not(case, file):
    if case == "loops" and not file and sys.version_info >= (3, 13):
        pytest.skip("without source, the instructions that Python fuses on one line count")
    before, after = (fingerprint(define(source, file)) for source in HARMLESS[case])
    assert before == after


def test_annotations_inside_a_function_do_not_count():
    bare = "def player(s):\n def f(x): return [x]\n y = f(s)"
    typed = (
        "List = list\ndef player(s):\n def f(x: np.ndarray) -> List: return [x]\n y: List = f(s)"
    )
    assert fingerprint(define(bare)) == fingerprint(define(typed))


def test_caches_and_the_shared_random_state_do_not_count():
    player = define(
        "from random import random as draw\nfrom numpy.random import normal\n"
        + "@functools.cache\ndef helper(): return draw() + normal()\n"
        + member("@functools.cached_property\ndef price(self): return helper()")
    )
    before = fingerprint(player)
    assert player.price
    assert fingerprint(player) == before


PINNED = {
    "function": "766c5dcf4a1b",
    "f-string": "e9a2cddbf74b",
    "global": "66062bac37a8",
    "policy": "38c969470483",
    "dataclass": "c3e0b8c3539c",
    "named default": "86a9cf4f5c96",
    "int enum": "7104f759ff05",
    "pydantic": "62df1fc32718",
    "cached_property": "78c31a42da23",
    "lru_cache": "c7c2380f9a4c",
    "libraries": "94aa6f95dfe0",
    "objects in a set": "62f176462b2e",
}


@pytest.mark.parametrize("case", PINNED)
def test_digests_are_the_same_on_every_python(case):
    assert fingerprint(define(EDITS[case].replace("$", "6"))) == PINNED[case]


def run_python(script, **environment):
    Path("script.py").write_text(script, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(Path(st.__file__).parents[1]), **environment}
    command = [sys.executable, "script.py"]
    return subprocess.check_output(command, env=environment, text=True).split()


def test_a_notebook_cell_is_the_same_player_as_a_file_under_any_hash_seed():
    source = "import math\ndef player(s): return math.floor(s) in {'a', 'b'}, lambda: 1, lambda: 2"
    script = f"""
from IPython.core.interactiveshell import InteractiveShell
from santoto.harness.fingerprint import fingerprint
shell = InteractiveShell.instance()
for cell in ("pass", "from __future__ import annotations"):
    shell.run_cell(cell)
    shell.run_cell({source!r})
    print(fingerprint(shell.user_ns["player"]))
"""
    found = run_python(script, PYTHONHASHSEED="1", IPYTHONDIR="ipython")
    assert found == [fingerprint(define(source))] * 2


@pytest.mark.parametrize("edit", ["return 7", "return ("])
def test_a_file_edited_after_import_does_not_lend_its_text(edit):
    old = define("def player(s): return 6")
    file = Path(old.__code__.co_filename)
    file.write_text(file.read_text("utf-8").replace("return 6", edit), "utf-8")
    assert fingerprint(old) == fingerprint(define("def player(s): return 6", file=False))
    assert fingerprint(old) != fingerprint(define("def player(s): return 7"))


def test_a_function_that_has_only_moved_in_its_file_keeps_its_source():
    old = define("def player(s): return 6")
    file = Path(old.__code__.co_filename)
    file.write_text("# A note.\n" + file.read_text("utf-8"), "utf-8")
    assert fingerprint(old) == fingerprint(define("def player(s): return 6"))


def test_only_the_globals_that_a_player_reads_are_part_of_it():
    notebook = {"__name__": "notebook", "price": 5, "turn": 0}
    exec("def player(stand): return price + stand.turn", notebook)
    before = fingerprint(notebook["player"])
    notebook["turn"] = 7
    assert fingerprint(notebook["player"]) == before
    notebook["price"] = 6
    assert fingerprint(notebook["player"]) != before


@pytest.mark.parametrize(
    "holding",
    [
        lambda n: SimpleNamespace(price=n),
        lambda n: pd.DataFrame({"price": [n]}),
        lambda n: pd.Series([3], index=[n]),
        lambda n: st.Rules(workers=n),
        range,
    ],
)
def test_the_data_that_a_player_holds_is_part_of_it(holding):
    def player(held):
        return fingerprint(lambda stand: held)

    assert player(holding(4)) == player(holding(4)) != player(holding(8))


def test_a_module_of_the_users_own_is_part_of_a_player(monkeypatch):
    Path("my_helpers.py").write_text("PRICE = OTHER = 4\ndef price(): return PRICE", "utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    helpers = importlib.import_module("my_helpers")
    player = eval("lambda stand: helpers.price()", {"helpers": helpers, "__name__": "notebook"})
    before = fingerprint(player)
    helpers.OTHER = 8
    assert fingerprint(player) == before
    helpers.PRICE = 8
    assert fingerprint(player) != before


@pytest.mark.parametrize(
    "source",
    [
        "import mine.prices\ndef player(s): return mine.prices.price()",
        "from mine.prices import price\ndef player(s): return price()",
        "from mine import prices\ndef player(s, m=prices): return m.price()",
        "from mine import prices\ndef player(s): return getattr(prices, s.name)()",
        "def player(s):\n import mine.prices as p\n return p.price()",
        "def player(s):\n from mine import prices\n return prices.price()",
        "def player(s):\n from mine.prices import PRICE\n return PRICE",
        "from mine.prices import indirect\ndef player(s): return indirect()",
    ],
)
def test_a_package_of_the_users_own_is_part_of_a_player(source, monkeypatch, request):
    Path("mine").mkdir()
    Path("mine/prices.py").write_text(
        "PRICE = 6\ndef price(): return PRICE\n"
        "def indirect():\n from . import prices\n return prices.PRICE",
        "utf-8",
    )
    monkeypatch.syspath_prepend(Path.cwd())
    request.addfinalizer(lambda: [sys.modules.pop(name) for name in ("mine.prices", "mine")])
    player = define(source)
    before = fingerprint(player)
    player(SimpleNamespace(name="price"))
    assert fingerprint(player) == before
    assert not fingerprint_v1(player)[1]
    sys.modules["mine.prices"].PRICE = 7
    assert fingerprint(player) != before


def test_an_installed_package_counts_only_if_the_player_is_from_it(monkeypatch):
    package = ModuleType("bought")
    package.__file__ = str(Path("site-packages", "bought.py"))
    monkeypatch.setitem(sys.modules, "bought", package)
    exec("PRICE = 6\ndef player(s): return PRICE", vars(package))
    user = define("from bought import player as theirs\ndef player(s): theirs(s)")
    theirs, mine = fingerprint(package.player), fingerprint(user)
    package.PRICE = 7
    assert fingerprint(package.player) != theirs
    assert fingerprint(user) == mine


def test_a_fitted_model_is_part_of_a_player():
    stats = pytest.importorskip("scipy.stats")

    def player(model):
        return fingerprint(lambda stand: model)

    before = player(stats.norm(6))
    stats.norm(6).rvs()
    assert player(stats.norm(6)) == before != player(stats.norm(7))


class Touchy:
    def __getattribute__(self, name):
        raise RuntimeError(name)

    def __call__(self, stand):
        pass


def with_empty_cell():
    return lambda stand: later
    later = 1


def test_odd_players_neither_raise_nor_hang():
    loop, shared, shared_tuple, chain, nested = [], [], (), None, ()
    loop.append(loop)
    for _ in range(100):
        shared, shared_tuple = [shared, shared], (shared_tuple, shared_tuple)
    for _ in range(5_000):
        chain, nested = SimpleNamespace(next=chain), (nested,)
    with socket.socket() as unconnected:
        odd = [loop, shared, shared_tuple, chain, nested, threading.Lock(), unconnected]
        odd += [Touchy(), logging.getLogger(), itertools.repeat(1), "\ud800"]
        players = [partial(print, each) for each in odd] + [Touchy(), with_empty_cell()]
        players.append(define("def player(s):\n import absent\n from . import no\n while 1: pass"))
        assert len({fingerprint(player) for player in players}) == len(players)
        for player in players:
            assert held_values(player) == held_values(player)
            assert len(fingerprint_v1(player)[0]) in (0, 12)


def test_an_object_of_the_users_that_cannot_be_read_is_always_a_new_player():
    player = define(member("__slots__ = ('empty',)\ndef __getattr__(self, name): raise KeyError"))
    assert fingerprint(player) != fingerprint(player)


# `$` is a value that the player carries, and `@@` a piece of its code or a global.
CARRIED = {
    "field": member("def __init__(self): self.price = $\ndef f(self): return @@"),
    "record": member("price: int = $\ndef f(self): return @@", "@dataclass\nclass Mine:"),
    "named tuple": member("a: int = $\ndef f(self): return @@", "class Mine(typing.NamedTuple):"),
    "method": member("def __init__(self): self.price = $\ndef f(self, s): return @@") + ".f",
    "partial": "player = functools.partial(lambda s, n: @@, n=$)",
    "closure": "G = @@\nplayer = (lambda n: lambda s: n + G)($)",
    "default": "def player(s, n=$): return @@",
    "chosen function": "def f6(): return @@\ndef f7(): pass\ndef player(s, f=f$): f()",
    "local class": "def make(n):\n class Mine:\n  def __call__(self, s): return n + @@\n"
    " return Mine\nplayer = make($)",
}


@pytest.mark.parametrize("case", CARRIED)
def test_held_values_follow_data_and_not_code(case):
    def held(value, code):
        return held_values(define(CARRIED[case].replace("$", value).replace("@@", code)))

    assert held("6", "1") == held("6", "2") != held("7", "1")


@pytest.mark.parametrize(
    "source",
    [
        "N = 6\ndef player(s): return N",
        member("price = 6"),
        member("price = 6") + "\nplayer = Mine",
        member("version: int = 1", "@dataclass\nclass Mine:"),
        "player = functools.partial(lambda s: 1)",
    ],
)
def test_a_player_may_carry_nothing(source):
    player = define(source)
    player.version, player.caveat = 2, "cheats"
    assert held_values(player) is None


def test_a_version_that_is_read_is_a_held_value():
    source = member("def price(self): return self.version") + "\nplayer.version = "
    assert held_values(define(source + "1")) != held_values(define(source + "2"))


@pytest.mark.parametrize("case", SEEN_BY_V1 | UNSEEN_BY_V1)
def test_the_released_digest_says_whether_it_is_complete(case):
    (old, complete), (new, _) = (fingerprint_v1(define(EDITS[case].replace("$", n))) for n in "67")
    assert complete == (case in SEEN_BY_V1)
    assert old != new or not complete


def test_the_released_digest_has_not_changed():
    assert fingerprint_v1(st.Policy()) == ("358099aff8cd", True)
    if sys.version_info[:2] == (3, 11):  # it hashed bytecode
        assert fingerprint_v1(define(EDITS["plain class"].replace("$", "6"))) == (
            "7ce0d2883318",
            True,
        )


def test_a_rule_added_since_the_release_does_not_change_who_holds_the_rules():
    def holding(rules):
        return SimpleNamespace(rules=rules)

    assert fingerprint_v1(holding(st.Rules(workers=6)))[0] == "ca70de22c065"
    assert fingerprint(holding(st.Rules())) != fingerprint(holding(st.Rules(full_reports=True)))
