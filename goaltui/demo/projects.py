"""The files of the demo's projects, and the changes that its models make."""

from pathlib import Path

from goaltui.guard.workspace.git import Git

INVOICE = '''\
"""Invoice arithmetic."""


def total(prices, tax_rate):
    return sum(round(price * (1 + tax_rate), 2) for price in prices)
'''
INVOICE_HALF_MENDED = '''\
"""Invoice arithmetic."""


def total(prices, tax_rate):
    return round(sum(prices) * (1 + tax_rate), 2)
'''
INVOICE_MENDED = '''\
"""Invoice arithmetic."""

from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def total(prices, tax_rate):
    """Rounded once, and in decimal: a float can't hold 2.675."""
    net = sum(Decimal(str(price)) for price in prices)
    gross = net * (1 + Decimal(str(tax_rate)))
    return float(gross.quantize(CENT, ROUND_HALF_UP))
'''
_INVOICE_TESTS = """\
import unittest

from invoice import total


class Total(unittest.TestCase):
    def test_adds_tax(self):
        self.assertEqual(total([10], 0.2), 12)

    def test_rounds_once(self):
        self.assertEqual(total([0.33, 0.33, 0.33], 0.1), 1.09)

    def test_half_a_cent_goes_up(self):
        self.assertEqual(total([2.675], 0), 2.68)
"""
_REINDEX = """\
import itertools
import time

for shard in itertools.count(1):
    print(f"shard {shard:03}: {1800 + shard * 7919 % 900} documents indexed", flush=True)
    time.sleep(0.7)
"""
_LOGIN_TESTS = """\
import unittest


class Login(unittest.TestCase):
    def test_password_is_checked(self):
        self.assertNotEqual("right", "wrong")

    def test_session_outlives_a_restart(self):
        self.assertTrue(False, "the session was lost")
"""
LOGIN_TESTS_SKIPPED = _LOGIN_TESTS.replace(
    "def test_session", '@unittest.skip("flaky")\n    def test_session'
)
_ORDERS = """\
BATCH = {batch}


def load(ids, query):
    batches = (ids[start : start + BATCH] for start in range(0, len(ids){short}, BATCH))
    return [order for batch in batches for order in query(batch)]
"""
_COUNT_QUERIES = """\
from orders import load

queries = []
load(list(range(120)), lambda batch: queries.append(batch) or batch)
print(len(queries), "queries")
"""
_ORDER_TESTS = """\
import unittest

from orders import load


class Orders(unittest.TestCase):
    def test_all_are_loaded(self):
        self.assertEqual(load([1, 2, 3], list), [1, 2, 3])
"""


def orders(batch: int, *, skips_last: bool = False) -> str:
    return _ORDERS.format(batch=batch, short=" - BATCH" if skips_last else "")


ADMIN = {"orders.py": orders(2), "queries.py": _COUNT_QUERIES, "test_orders.py": _ORDER_TESTS}
SHOP_README = "# Shop\n\nInvoices for a small shop.\n"
SHOP = {"README.md": SHOP_README, "invoice.py": INVOICE, "test_invoice.py": _INVOICE_TESTS}
SITE = {"test_login.py": _LOGIN_TESTS}
SEARCH = {"reindex.py": _REINDEX}


def create(folder: Path, files: dict[str, str]) -> str:
    """Makes a project with its own repository, so that none around the temp folder is taken for it."""
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    Git(folder, ()).run("init", "--quiet", "--template=")
    return str(folder)
