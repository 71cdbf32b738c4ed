"""Who uses whom is decided by Python's rules of scope, and never by a name alone."""

import pytest

from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source

G = "def g(x): return x\n"


def f_reaches_g(text, **modules):
    texts = {"a.py": text} | {f"{name}.py": code for name, code in modules.items()}
    outline = Outline({path: Source(path, code.encode()) for path, code in texts.items()})
    return outline.reaches(Name("a.py", "f"), Name("b.py" if modules else "a.py", "g"))


@pytest.mark.parametrize(
    "text",
    [
        "def f(x): return g(x)",
        "def f(x, by=g): return by(x)",
        "def f(x): return [g(v) for v in x]",
        "def f(x): return (lambda: g(x))()",
        "h = g\ndef f(x): return h(x)",
        "ALL = {}\nALL['g'] = g\ndef f(x): return ALL['g'](x)",
        "def f(x): return g(x)\nf = wrap(f)",
        "class A:\n    def m(self): return g(1)\ndef f(x): return A().m()",
    ],
)
def test_a_use_is_seen(text):
    assert f_reaches_g(G + text)


@pytest.mark.parametrize(
    "text",
    [
        "def f(g): return g(1)",
        "def f(x):\n    g = x\n    return g",
        "def f(x): return x.g(1)",
        "def f(x): return dict(g=x)",
        "def f(x): return [g for g in x]",
        "w = g(1)\ndef f(w): return w",
        "def f(x): return w\nif __name__ == '__main__':\n    w = g(1)",
        "def f(x): return g(x)\ndef f(x): return x",
    ],
)
def test_the_same_name_with_another_meaning_is_no_use(text):
    assert not f_reaches_g(G + text)


@pytest.mark.parametrize(
    ("text", "reaches"),
    [
        ("from b import g as h\ndef f(x): return h(x)", True),
        ("import c\ndef f(x): return c.g(x)", True),
        ("def f(x):\n    from c import g\n    return g(x)", True),
        (f"{G}from c import *\ndef f(x): return g(x)", True),
        (f"from c import *\n{G}def f(x): return g(x)", False),
        ("import b\ndef f(x): return x.g", False),
    ],
)
def test_imports_are_followed_and_the_last_binding_counts(text, reaches):
    assert f_reaches_g(text, b=G, c="from a import *\nfrom b import *") == reaches
