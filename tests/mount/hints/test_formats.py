"""The embedded reader takes a document as its recipient would see it."""

import gzip
import random
import sys
from pathlib import Path

import pytest

from tests.mount.hints.test_answers import best
from tests.support import documents

HEADERS = "From: a@example.org\nSubject: Re: Meeting\n"
NEW = "The meeting has moved to 14 January at 3 pm."
OLD = "The meeting is on 9 January at 10 am. Lunch costs $12."
REPLIES = {
    "above": f"{HEADERS}\n{NEW}\n\nOn 2 Jan, Bob wrote:\n> {OLD}\n",
    "below": f"{HEADERS}\nOn 2 Jan, Bob <bob@example.org>\nwrote:\n> {OLD}\n\n{NEW}\n",
    "with no headers": f"{NEW}\n\nOn 2 Jan, Bob wrote:\n> {OLD}\n",
    "Outlook": f"{HEADERS}\n{NEW}\n\nFrom: Bob\nSent: 2 January\n\n{OLD}\n",
    "HTML": f"{HEADERS}Content-Type: text/html\n\n<p>{NEW}<p>Bob wrote:<blockquote><p>{OLD}</blockquote>",
}
PRICE = "How much is the Team plan?"


@pytest.mark.parametrize("form", REPLIES)
def test_a_reply_comes_before_what_it_quotes_and_the_quote_answers_the_rest(form):
    assert best(REPLIES[form], "When is the meeting?") == "14 January at 3 pm"
    assert best(REPLIES[form], "How much is lunch?") == "$12"


def test_a_reply_about_something_else_takes_nothing_from_the_quote():
    mail = f"{HEADERS}Date: 3 Jan 2027\n\nThanks. I am away until 5 January.\n\nBob wrote:\n> {OLD}\n"
    assert best(mail.replace("Re: Meeting", "Re: Plans"), "When is the meeting?") == "9 January at 10 am"


def test_end_tags_may_be_left_out():
    table = "<html><table><tr><th>Plan<th>Price<tr><td>Solo<td>$9<tr><td>Team<td>$39</table></html>"
    assert best(table, PRICE) == "$39"
    assert best("<html><p hidden>The Team plan costs $1.<p>The Team plan costs $39.", PRICE) == "$39"


@pytest.mark.parametrize(
    ("start", "charset", "price"),
    [
        ('<html><meta charset="windows-1252"><p>', "cp1252", "£39"),
        ('<html><meta http-equiv=content-type content="text/html; charset=iso-8859-15"><p>', "latin9", "€39"),
        ('<html><meta charset="windows-1252"><p>', "utf-8", "£39"),
        ("<html><p>", "cp1252", "£39"),
        ("", "cp1252", "€39"),
        (f"{HEADERS}Content-Type: text/plain; charset=iso-8859-15\n\n", "latin9", "€39"),
    ],
)
def test_a_charset_is_honoured(start, charset, price):
    assert best(f"{start}The Team plan costs {price}.".encode(charset), PRICE) == price


def test_one_bad_byte_does_not_spoil_the_rest():
    assert best("The Team plan costs £39.\n\n".encode() + b"\xc3", PRICE) == "£39"


@pytest.mark.parametrize(
    "page",
    [
        "<p>The Team plan costs <del>$49</del> $39.",
        "<p>The Team plan costs <s>$49</s> $39.",
        '<p>The Team plan costs <span style="text-decoration: line-through">$49</span> $39.',
        "The Team plan costs ~~$49~~ $39.",
    ],
)
def test_struck_text_is_left_out(page):
    assert best(page, PRICE) == "$39"


@pytest.mark.parametrize("old", ["<w:rPr><w:strike/></w:rPr><w:t>$49 </w:t>", "<w:delText>$49 </w:delText>"])
def test_struck_text_is_left_out_of_a_word_file(old):
    runs = ("<w:t>The Team plan costs </w:t>", old, '<w:rPr><w:strike w:val="0"/></w:rPr><w:t>$39.</w:t>')
    markup = "".join(f"<w:r>{run}</w:r>" for run in runs)
    assert best(documents.zipped({"word/document.xml": f"<w:p>{markup}</w:p>"}), PRICE) == "$39"


def test_a_binary_file_says_nothing():
    noise = random.Random(0).randbytes(50_000)
    program = Path(sys.executable).read_bytes()
    for document in (program, noise, gzip.compress(noise), documents.zipped({"a.txt": "The build fails"})):
        assert best(document, "What is it about?") is None


def test_a_log_that_starts_with_a_hole_is_text():
    assert best(b"\0" * 9000 + b"\x1b[32m=== 42 passed in 1.20s ===\x1b[0m", "") == "42 passed"
