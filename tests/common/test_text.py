from hypothesis import given
from hypothesis import strategies as st

from pairgora_common.text import start_and_end


def test_a_long_text_keeps_whole_lines_of_its_start_and_end():
    text = "\n".join(f"line {number:02}" for number in range(100))
    assert start_and_end(text, 50) == "line 00\nline 01\nline 96\nline 97\nline 98\nline 99"
    assert start_and_end(text, len(text)) == text


@given(st.text("ab \n", max_size=80), st.integers(3, 60))
def test_the_length_is_never_passed(text, length):
    assert len(start_and_end(text, length)) <= length
