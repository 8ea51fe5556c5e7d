"""What holds for all formats: views are respected, and a student's text stays text."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sample_reports import SECRET, SUBMISSION, grader_error, rejected, saying, syntax_error, typical

from grader.formats import FORMATS, render
from grader.report import Report
from grader.submission.model import Submission

CONTROLS = "a\x00\x07\x1b[2J\r\x7f\x85\x9b\u2028\u202e\ud800\uffffz"
COMMANDS = [
    "::error::x",
    "a\n \t::stop-commands::x",
    "a\r::error::x",
    "\u00a0\u200b:\u200b:error::x",
    "a ##[error]x ###[error]y #\u200b#[error]z",
    "word " * 13 + "::error::x " * 20,
]
MARKUP = [
    "<img src=x onerror=alert(1)> <!-- &amp;",
    "```\n# heading\n````\n<script>x</script>",
    "[a](http://example.com) ![b](c) <http://example.com> www.example.com",
    "`a` *b* _c_ ~~d~~ | e |\n|---|",
    "a\n\n    code\n\n> quote\n\n1. one\n\n- two\n\n---\n\n===",
]


def commands_in(text):
    lines = re.split(r"[\r\n]", text.replace("\u200b", ""))
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def structure(markdown):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return [inner.type for token in tokens for inner in token.children or [token]]


def test_importing_the_package_and_printing_to_a_pipe_load_nothing_heavy():
    code = (
        "import sys, grader.formats\n"
        "assert not [name for name in sys.modules if name.startswith('grader.formats.')]\n"
        "import grader.formats.terminal\n"
        "assert not {'rich', 'jinja2', 'pygments'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(ValueError, match="markdown"):
        render("pdf", typical())


@pytest.mark.parametrize("format", FORMATS)
class TestEachFormat:
    @pytest.mark.parametrize("report", [typical(), grader_error()])
    def test_only_the_instructor_sees_hidden_detail(self, format, report):
        assert SECRET in render(format, report, SUBMISSION)
        assert SECRET not in render(format, report.for_student(), SUBMISSION)

    def test_a_rejection_says_why(self, format):
        assert "The zip holds no Python file." in render(format, rejected().for_student())

    def test_a_syntax_error_is_said_once(self, format):
        assert render(format, syntax_error().for_student()).count("SyntaxError") == 1

    def test_control_characters_are_spelt_out(self, format):
        text = render(format, saying(CONTROLS), Submission({"a.py": CONTROLS.encode(errors="surrogatepass")}))
        assert not set(text) & set(CONTROLS) - set("a[2Jz")
        assert re.search(r"\\x1b|\\u001b", text)

    @pytest.mark.parametrize("text", COMMANDS)
    def test_no_line_is_a_workflow_command(self, format, text):
        assert commands_in(render(format, saying(text), Submission({"a.py": text.encode()}))) == []


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*CONTROLS, *" \n:#[]<>&`\\\"'é", "::", "##[", "]]>"])).map("".join))
def test_any_text_gives_well_formed_output(text):
    outputs = {format: render(format, saying(text)) for format in FORMATS}
    assert [commands_in(output) for output in outputs.values()] == [[]] * len(FORMATS)
    assert ElementTree.fromstring(outputs["junit"].encode()).tag == "testsuites"
    assert json.loads(outputs["gradescope"])["score"] == Report.model_validate_json(outputs["json"]).score


def test_json_reads_back_unchanged():
    report = saying("é 😀 \x1b\x7f\x9b ##[error] \\##[")
    assert Report.model_validate_json(render("json", report)) == report


@pytest.mark.parametrize("text", MARKUP)
def test_markdown_gains_no_markup(text):
    ours = {"text", "fence", "code_inline", "strong", "paragraph", "heading", "bullet_list", "list_item"}
    found, plain = structure(render("markdown", saying(text))), structure(render("markdown", saying("x")))
    assert {re.sub("_(open|close)$", "", kind) for kind in found} <= ours
    for kind in ("heading_open", "list_item_open", "strong_open"):
        assert found.count(kind) == plain.count(kind)


def test_markdown_escapes_what_github_would_link():
    text = render("markdown", typical().with_changes(notes=["@team #1 http://a.b www.a.b $x$"]))
    assert r"\@team \#1 http\://a.b www\.a.b \$x\$" in text


def test_a_page_shows_its_own_report_after_one_that_is_nearly_the_same():
    first = typical().with_changes(notes=["a.py was graded."])
    failed = next(n for n, case in enumerate(first.tests) if case.verdict != "passed")
    tests = [c.model_copy(update={"hint": "Other"}) if n == failed else c for n, c in enumerate(first.tests)]
    assert 'href="#code-0-18"' in render("html", first, SUBMISSION)
    assert 'href="#code-0-18"' not in render("html", first, Submission({"solution.py": b"pass"}))
    assert ">Other<" in render("html", first.with_changes(tests=tests), SUBMISSION)
    page = render("html", first.with_changes(notes=["b.py was graded."]), SUBMISSION)
    assert "b.py was graded." in page and "a.py was graded." not in page
