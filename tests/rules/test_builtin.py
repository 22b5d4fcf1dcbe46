"""Each built-in rule finds generated valid values exactly, in many spellings and places."""

import datetime
import ipaddress
from functools import cache

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban, luhn
from stdnum.nl import bsn

import chaintag

FRAMES = st.sampled_from(
    [
        "{}",
        "Use {}.",
        "Use {}, then",
        "(see {})",
        "“{}”",
        "<{}>",
        "见：{}。",
        "in 2024 {} from 12 on",
        "7,{},é",
        "one\n{}\ntwo",
        "id\t{}\tok",
    ]
)
GAPS = st.sampled_from([" ", "-", "  ", "\t", "\u00a0", "\u2011", " - ", "\n", "\r\n", "\n> ", "."])
ZEROS = st.sampled_from("0000０٠۰०")  # of ASCII, fullwidth, Arabic, Persian and Devanagari digits


@cache
def tagger(name):
    return chaintag.train(rule={"X": f"builtin:{name}"})


def found(name, text):
    return [entity.text for entity in tagger(name).tag(text).entities]


def in_digits(text, zero):
    return text.translate({ord("0") + n: ord(zero) + n for n in range(10)})


def digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


def grouped(number, sizes, gap):
    rest = iter(number)
    return gap.join(filter(None, ("".join(next(rest, "") for _ in range(n)) for n in sizes)))


@st.composite
def cards(draw):
    layouts = [("4", (4,) * 4), ("51", (4,) * 4), ("2221", (4,) * 4), ("37", (4, 6, 5))]
    prefix, sizes = draw(st.sampled_from([*layouts, ("36", (4, 6, 4)), ("62", (4, 4, 4, 4, 3))]))
    number = prefix + draw(digits(sum(sizes) - len(prefix) - 1))
    return grouped(number + luhn.calc_check_digit(number), sizes, draw(GAPS | st.just("")))


@given(cards(), ZEROS, FRAMES | st.sampled_from(["card{}", "scan_{}.pdf", "{} 12/25"]))
def test_cards(card, zero, frame):
    card = in_digits(card, zero)
    assert found("card", frame.format(card)) == [card]


@given(st.sampled_from([("DE", "", 18), ("GB", "NWBK", 14), ("NO", "", 11)]), st.data(), FRAMES)
def test_ibans(layout, data, frame):
    country, bank, length = layout
    account = bank + data.draw(digits(length))
    number = country + iban.calc_check_digits(f"{country}00{account}") + account
    written = grouped(number, [4] * 9, data.draw(GAPS | st.just("")))
    written = written.lower() if data.draw(st.booleans()) else written
    assert found("iban", frame.format(written)) == [written]
    assert found("iban", f"IBAN{written}EUR") == [written]


@given(digits(9), st.sampled_from("-- .\u2013"), ZEROS, FRAMES)
def test_social_security_numbers(number, gap, zero, frame):
    written = in_digits(grouped(number, (3, 2, 4), gap), zero)
    assert found("ssn", frame.format(written)) == [written]
    assert found("ssn", f"SSN: {number}. Order {number}") == [number]


@pytest.mark.parametrize("region", sorted(phonenumbers.SUPPORTED_REGIONS)[::3])
def test_phone_numbers_of_a_region_in_each_format(region):
    formats = phonenumbers.PhoneNumberFormat
    for kind in (phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE):
        number = phonenumbers.example_number_for_type(region, kind)
        for form in (formats.NATIONAL, formats.INTERNATIONAL, formats.E164) if number else ():
            written = phonenumbers.format_number(number, form)
            if sum(map(str.isdigit, written)) >= 6:
                assert found(f"phone:{region}", f"Ring {written}, please.") == [written]


@given(st.sampled_from(["+44 20 7946 0", "+1 202 555 0", "+33 1 23 45 6"]), digits(3), st.data())
def test_phone_numbers_in_any_spelling(start, end, data):
    written = in_digits((start + end).replace(" ", data.draw(GAPS)), data.draw(ZEROS))
    frame = data.draw(FRAMES | st.sampled_from(["Tel{}", "{} 2024", "{}\n2024 was"]))
    assert found("phone", frame.format(written)) == [written]


@pytest.mark.parametrize("gap", [" ", "\n", " / ", ", "])
def test_phone_numbers_side_by_side_stay_apart(gap):
    for rule, numbers in [
        ("phone", ["312 555 0147", "312 555 0148", "+44 20 7946 0312"]),
        ("phone:DE", ["030 901820", "030 901821"]),
    ]:
        assert found(rule, gap.join(numbers)) == numbers


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y %H:%M", "%Y-%m-%d %H:%M"])
def test_no_day_of_a_year_is_a_phone_number(form):
    days = (datetime.datetime(2019, 1, 1, 14) + datetime.timedelta(n) for n in range(365))
    text = " und ".join(day.strftime(form) for day in days)
    assert found("phone:DE", text) == found("phone", text) == []


WORDS = st.text("abcXYZ019éüж", min_size=1, max_size=8)
HOSTS = st.sampled_from(["example.org", "a.b-c.example.de", "xn--e1afmkfd.xn--p1ai", "пример.рф"])


@given(WORDS, st.sampled_from([*".+-_'’&%\u00ad", ""]), WORDS, HOSTS, FRAMES)
def test_email_addresses(first, sign, second, host, frame):
    address = f"{first}{sign}{second}@{host}"
    assert found("email", frame.format(address)) == [address]


@pytest.mark.parametrize(
    "address", ["用户@例子.广告", "ｍｉｏ＠ｅｘａｍｐｌｅ．ｊｐ", "डाक@उदाहरण.भारत"]
)
def test_email_addresses_in_other_scripts(address):
    assert found("email", f"Mail {address}.") == [address]


@given(
    st.sampled_from(["http://", "HTTPS://", "ftp://jo:pw@", "www."]),
    HOSTS,
    st.sampled_from(["", "/", ":8080/a", "/王小梅?tel=1", "/x_(y)", "?a[]=1&b=%20#c", "/a.b,c/d"]),
    FRAMES.filter(lambda frame: "{},é" not in frame),  # a path may hold a comma
)
def test_urls(opening, host, path, frame):
    assert found("url", frame.format(opening + host + path)) == [opening + host + path]


def test_urls_in_brackets_are_each_found_without_reading_on_to_the_end():
    assert found("url", "[http://example.org/a]," * 20_000) == ["http://example.org/a"] * 20_000


@given(st.ip_addresses(), st.booleans(), FRAMES | st.sampled_from(["IP:{}", "[{}]:80"]))
def test_ip_addresses(address, is_exploded, frame):
    written = address.exploded if is_exploded else address.compressed
    if address != ipaddress.ip_address("::") and any(map(str.isdigit, written)):
        assert found("ip", frame.format(written)) == [written]


@given(
    st.dates(datetime.date(1900, 1, 1), datetime.date(2099, 12, 31)),
    st.sampled_from(
        [
            *("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%-m/%-d/%y", "%Y/%m/%d", "%d-%b-%y"),
            *("%-d %B %Y", "%B %-d, %Y", "%b. %-d %Y", "%-d\n%B %Y", "%B %Y", "%-d of %B"),
        ]
    ),
    FRAMES,
)
def test_dates(day, form, frame):
    assert found("date", frame.format(day.strftime(form))) == [day.strftime(form)]


@given(digits(8), st.sampled_from(["", ".", " "]), FRAMES | st.just("bsn{}"))
def test_national_numbers(start, gap, frame):
    for number in filter(bsn.is_valid, (f"{start}{last}" for last in range(10))):
        written = grouped(number, (4, 2, 3), gap)
        assert written in "".join(found("id:nl.bsn", frame.format(written)))


def test_national_numbers_with_letters():
    assert found("id:es.dni", "DNI 54362315-K, not 54362315-Z") == ["54362315-K"]
    assert found("id:in.pan", "PAN ACUPA7085R.") == ["ACUPA7085R"]


@pytest.mark.parametrize(
    "text",
    [
        "won 6-4 6-3 7-5 6-2 6-1 in 1999 2000 2001 2002",
        "at 1714746600003 ms, or 20240503143005",
        "0.4539739104658278 and 52.520008123450 and 2025.550143",
        "+12.3456789012 or -87.62979820 or +1,250,000",
        "v1.2.3.4, 2.10.4, 1.250.000.000 and 10:30:45",
        "INV2025550143 and ISBN 0-306-40615-2 and 02134-1234",
        "$2025550143, 219.09 9999 and 1-219-09-9999",
        "16.606968549412613",
        "819e0387-2185-4664-8d49-411111111111 and 112-4111111-1111114",
        "Node.js/React and std::vector and 03.04.2019 14:30",
    ],
)
def test_redaction_leaves_ordinary_numbers(text):
    assert tagger("email").redact(text) == text


@pytest.mark.parametrize(
    "number",
    [
        "555-123-4567",
        "(123) 456-7890",
        "+44 7700 900123",
        "020 7946 0958",
        "01 23 45 67 89",
        "07700900123",
        "0044 20 7946 0958",
        "(02) 9876 5432",
        "030 / 23125417",
    ],
)
def test_redaction_takes_foreign_and_mistyped_phone_numbers(number):
    assert tagger("email").redact(f"Ring {number} now") == "Ring [PHONE] now"
