from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.reading.dates import as_dates

SPELLINGS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%B %d, %Y",
    "%Y-%m-%dT23:30:00-05:00",
    "%m/%d/%Y 1:05 PM",
]


@given(st.lists(st.dates(date(1970, 1, 1), date(2025, 1, 1))), st.sampled_from(SPELLINGS))
def test_every_spelling_gives_the_same_dates(days, spelling):
    days = [*days, date(2024, 1, 31)]
    assert as_dates(pd.Series([day.strftime(spelling) for day in days])).dt.date.tolist() == days


@pytest.mark.parametrize("written", [2012, 2012.0, "2012-01", "Jan 2012", "01/2012", "1/1/2012"])
def test_a_year_or_month_is_its_first_day(written):
    dates = as_dates(pd.Series([written, None, written], index=[5, 7, 9]))
    assert dates[9] == pd.Timestamp(2012, 1, 1)
    assert dates.isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "row 0: '01/02/2024' is ambiguous"),
        (["31/01/2024", "01/31/2024"], "row 1: .* month first but '31/01/2024'"),
        (["2024-01-31", "2024-02-30"], "row 1: '2024-02-30' is not a date"),
        ([21915], "'21915' is not a date"),
        ([45322, 99999], "'99999' is not a date"),
        (["31/01/75", "15/03/62"], "row 1: '15/03/62' has a two-digit year"),
        (["2024-01-31", "#REF!"], "spreadsheet's error"),
        ([2012, 9999], "'9999' is not a date"),
        ([2012.5], "not a date"),
    ],
)
def test_doubtful_dates_are_refused(written, cause):
    with pytest.raises(ValueError, match=f"Column 'seen'.*{cause}"):
        as_dates(pd.Series(written, name="seen"))


@given(st.dates(date(1960, 1, 1), date(2025, 1, 1)), st.sampled_from(["%d/%m/%y", "%d-%b-%y"]))
def test_a_two_digit_year_is_right_or_refused(day, spelling):
    written = pd.Series([day.strftime(spelling), "31/01/2024"])
    if day.year < 1969:
        with pytest.raises(ValueError, match="either century"):
            as_dates(written)
    else:
        assert as_dates(written)[0].date() == day


@given(st.lists(st.dates(date(1930, 1, 1), date(2090, 1, 1))), st.sampled_from([0, 0.75]))
def test_excels_serial_numbers(days, time_of_day):
    new_year = date(2024, 1, 1)
    serials = [45292 + (day - new_year).days + time_of_day for day in [new_year, *days]]
    assert as_dates(pd.Series(serials)).dt.date.tolist() == [new_year, *days]
