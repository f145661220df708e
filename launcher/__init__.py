"""What run.py does before the app can start. Apart from `bundle`, it needs only Python itself.

A problem that the user can mend ends it with `sys.exit` and a sentence or two.
"""
