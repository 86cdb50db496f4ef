import pytest

from mzledger.text import dollars
from mzledger.text.blocks import Column, table
from mzledger.text.latex import as_latex, for_latex


@pytest.mark.parametrize(
    ("amount", "text"),
    [
        (0, "$0.00"),
        (0.3, "$0.30"),
        (0.20951, "$0.21"),
        (0.0588, "$0.0588"),
        (0.99951, "$1.00"),
        (1.234e-7, "$0.000000123"),
        (1204.5, "$1,204.50"),
    ],
)
def test_dollars_are_given_to_the_cent_or_to_three_figures(amount, text):
    assert dollars(amount) == text


def test_pdflatex_gets_code_points_for_characters_that_would_stop_it():
    assert for_latex("é通义") == r"é\ifdefined\Umathcode{}通义\else(U+901A U+4E49)\fi{}"


def test_a_long_latex_table_takes_several_floats_and_loses_no_row():
    text = as_latex([table([Column("row", "name", "row {}".format)], range(90))])
    assert [part.count("row ") - 1 for part in text.split(r"\begin{table}")[1:]] == [38, 38, 14]
