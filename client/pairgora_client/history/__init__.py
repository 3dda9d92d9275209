"""Finding the failures that an agent overcame, in the transcripts on this machine.

`episodes` pairs each failure with the later pass, `slips` says which of them teach nothing, and
`tally` counts the rest across client sessions. Nothing in this package uses the network.
"""
