"""What holds for every form that is sent, with no help from its view or its template.

`once` makes a form safe to send twice. `kept` carries it through a sign-in that has ended.
"""
