"""Recognising a failure: does this output hold what a Card quotes?

A symptom is an excerpt of real output. `lines` and `words` reduce both it and a command's output
to the words that stay the same from one incident to the next, and `matching` compares them.
`quoted_symptoms` finds the symptoms of a Card that gives none. The server and the hook run this
same code, so it uses only the standard library and runs on Python 3.9.
"""

from pairgora_common.symptoms.lines import clean_lines
from pairgora_common.symptoms.matching import Output, Symptom
from pairgora_common.symptoms.quotes import quoted_symptoms
from pairgora_common.symptoms.words import words_of

# Raise it with any change to what a fingerprint is: stored ones and hooks' tables are then stale.
FORMAT = 1

__all__ = [
    "FORMAT",
    "Output",
    "Symptom",
    "clean_lines",
    "quoted_symptoms",
    "words_of",
]
