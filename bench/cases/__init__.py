"""Each file here is one NAME of `./dev bench NAME`. It has a one-line docstring and `def run(bench: Bench) -> None`."""
