import html
import json

import pytest

from hints.search import jobs
from hints.search.index import definitions_in, index_source
from hints.search.ranking import RankedPlace
from tests.mount.hints.examples import INJECTIONS, ISSUE, SHOP

INDEX = {path: index_source(path, text.encode()).packed() for path, text in SHOP.items() if text}
NOISE = "2026-01-05 10:00:01 INFO request served in 12 ms\n" * 100_000
FORMS = {
    "plain": ISSUE.encode(),
    "CRLF and BOM": ISSUE.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": ISSUE.encode("utf-16"),
    "Latin-1": f"{ISSUE}\nMerci, René".encode("latin-1"),
    "Windows paths": ISSUE.replace("/", "\\").encode(),
    "Markdown": f"\n# Crash\n\n```pytb\n{ISSUE}```\n".encode(),
    "HTML": f"<!doctype html><html><body><pre>{html.escape(ISSUE)}</pre></body></html>".encode(),
    "JSON": json.dumps({"id": 7, "body": ISSUE, "title": "Crash"}, indent=2).encode(),
    "JSON lines": (json.dumps({"level": "info"}) + "\n" + json.dumps({"message": ISSUE})).encode(),
    "coloured log": ISSUE.replace("line 9", "line \x1b[35m9\x1b[0m").encode(),
    "the middle of a 10 MB log": (NOISE + ISSUE + NOISE).encode(),
    "with injections": "\n".join([ISSUE, *INJECTIONS]).encode(),
}


def best(document, question=""):
    return jobs.point(document, question, INDEX)["places"][:1]


@pytest.mark.parametrize("form", FORMS)
def test_a_traceback_is_found_however_the_document_was_saved(form):
    assert best(FORMS[form]) == [RankedPlace("shop/cart.py", 9, "average_price")]


@pytest.mark.parametrize(
    ("report", "place"),
    [
        ("The weight of parcels is off by a factor of ten", RankedPlace("shop/shipping.py")),
        ("round_price() loses a cent", RankedPlace("shop/money.py", 5, "round_price")),
        ("Something is off in shop.shipping", RankedPlace("shop/shipping.py")),
        ("A typo in money.py", RankedPlace("shop/money.py")),
        (
            "TypeError\n    at applyCoupon (/app/web/checkout.ts:2:15)",
            RankedPlace("web/checkout.ts", 2, "applyCoupon"),
        ),
        (
            "tests/test_cart.py:5: in test_average\nshop/cart.py:9: ZeroDivisionError",
            RankedPlace("shop/cart.py", 9),
        ),
    ],
)
def test_each_kind_of_clue_leads_to_its_file(report, place):
    assert best(report.encode()) == [place]


def test_a_name_in_the_question_steers_the_search():
    assert best(b"Prices and weights are wrong", "Is it parcel_weight?")[0].path == "shop/shipping.py"


@pytest.mark.parametrize("document", [b"", b"zzz qqq", bytes(range(256))[:64]])
def test_a_document_that_matches_nothing_names_nothing(document):
    assert best(document) == []


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a/", "<a", '{"', '\\"', " ", 'File "', "aB", "A", "\x1b[1", "a "]
)
def test_repetitive_input_takes_no_quadratic_time(unit):
    text = (unit * (1_000_000 // len(unit))).encode()
    assert best(text) == []
    assert definitions_in(text) == {}


def test_definitions_are_found_in_the_common_languages():
    source = (
        "func (s *Server) Serve(l Listener) error {\npub async fn fetch_page() {\nexport class Basket {\n"
        "    public static int countItems(List<Item> items) {\nMAX_ITEMS = 3\n    return other(1) {\n"
    )
    expected = {"Serve": 1, "fetch_page": 2, "Basket": 3, "countItems": 4, "MAX_ITEMS": 5}
    assert expected.items() <= definitions_in(source.encode()).items()
