"""Each module here is a suite, named after its file.

It defines `run(scratch: Path, runs: int) -> Report`; its docstring is the report's title.
"""
