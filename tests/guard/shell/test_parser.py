import subprocess
import sys

import pytest

from goaltui.guard.shell import syntax
from goaltui.guard.shell.parser import MAX_BYTES, parse
from goaltui.guard.shell.syntax import Command, Script, Text, Unparsable, Word


def command(*words):
    return Command(tuple(Word((Text(word),)) for word in words))


def script(*names):
    return Script(tuple(map(command, names)))


def only(source):
    (statement,) = parse(source).statements
    return statement


a, b, c = command("a"), command("b"), command("c")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a && b ||\n c", syntax.Chain(a, (("&&", b), ("||", c)))),
        ("a | b |& c", syntax.Pipeline((a, b, c))),
        ("! a", syntax.Pipeline((a,))),
        ("a && b &", syntax.Background(syntax.Chain(a, (("&&", b),)))),
        ("(a; b)", syntax.Subshell(script("a", "b"))),
        ("((a); b)", syntax.Subshell(Script((syntax.Subshell(script("a")), b)))),
        ("time { a; b; }", script("a", "b")),
        ("if a; then b; else c; fi", syntax.If(((script("a"), script("b")),), script("c"))),
        (
            "if a; then b; elif c; then a; fi",
            syntax.If(((script("a"), script("b")), (script("c"), script("a")))),
        ),
        ("until a\ndo b\ndone", syntax.While(script("a"), script("b"))),
        ("for x in a; do b; done", syntax.For("x", a.words, script("b"))),
        ("case a in\n(b|c) a;;\nesac", syntax.Case(a.words[0], ((b.words + c.words, script("a")),))),
        ("f()\n(a)", syntax.Function("f", syntax.Subshell(script("a")))),
        ("function f { a; b; }", syntax.Function("f", script("a", "b"))),
        (
            "(a) 2>b",
            syntax.Redirected(syntax.Subshell(script("a")), (syntax.Redirect(">", b.words[0], "2"),)),
        ),
        ("\r\n# b\r\na # c\r\n", a),
    ],
)
def test_structure(source, expected):
    assert only(source) == expected


@pytest.mark.parametrize(
    ("source", "argv"),
    [
        (r'grep "a\.b" a\ b', ("grep", r"a\.b", "a b")),
        ("grep -rn --regexp='${' src", ("grep", "-rn", "--regexp=${", "src")),
        (r"""echo $'a\tb' "" 'x'"y"z a#b""", ("echo", "a\tb", "", "xyz", "a#b")),
        ("echo a\\\nb if done", ("echo", "ab", "if", "done")),
        ('A=1 echo "$B/${C:-d}" B=2 >x', ("echo", "$B/${C:-d}", "B=2")),
        ("[[ a < b ]]", ("[[", "a", "<", "b", "]]")),
    ],
)
def test_words(source, argv):
    assert only(source).argv == argv


@pytest.mark.parametrize("word", ["$(a)", "`a`", "<(a)", '"$(a)"', "'x'$(a)'y'", "$(\na\n)"])
def test_substitutions_are_kept(word):
    parts = only(f"echo {word}").words[1].parts
    assert [part.script for part in parts if isinstance(part, syntax.Substitution)] == [script("a")]


def test_assignments():
    first, second = only("export A=(a b) B+=c").assignments
    assert first == syntax.Assignment("A", a.words + b.words)
    assert second == syntax.Assignment("B", c.words, append=True, joins=True)


def test_only_an_unquoted_heredoc_expands():
    cat, after = parse("cat <<'A' <<-B\n$(a)\nA\n\t$(b)\n\tB\nc").statements
    quoted, unquoted = (redirect.target for redirect in cat.redirects)
    assert quoted.parts == (Text("$(a)\n", quoted=True),)
    assert (unquoted.text, unquoted.parts[0].script, after) == ("$(b)\n", script("b"), c)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("echo 'a", "closing '"),
        ('echo "a', 'closing "'),
        ("echo `a", "closing `"),
        ("echo ${a", "closing }"),
        ("[[ a", "closing ]]"),
        ("case a in b) c", "closing esac"),
        ("a >", "nothing follows >"),
        ("a &&", "pair up"),
        ("a b() { c; }", "no plain name"),
        ("if a; then b", "pair up"),
        ("a\0", "NUL"),
        ("$(" * 50, "nested"),
        ("{ " * 50, "nested"),
        pytest.param("é" * (MAX_BYTES // 2 + 1), "over 1 MB", id="long"),
    ],
)
def test_refusals_name_the_cause(source, cause):
    with pytest.raises(Unparsable) as refusal:
        parse(source)
    assert cause in str(refusal.value)


def test_a_heredoc_just_under_the_limit_parses():
    body = "a line of text\n" * 69_000
    assert only(f"cat <<EOF\n{body}EOF").redirects[0].target.text == body


def test_bashlex_is_imported_only_when_needed():
    code = "import sys, goaltui.guard.safety.policy; print('bashlex' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
