SHELL := bash
.PHONY: demo test lint setup clean
# The recipe reads these from the environment, so that a file name is never parsed as shell.
override VIDEO := $(value VIDEO)
override OUT := $(value OUT)
export VIDEO BOX OUT

demo: setup
	@source build/env.sh && python examples/demo.py $${VIDEO:+--video "$${VIDEO/#\~/$$HOME}"} $${BOX:+"--box=$$BOX"} $${OUT:+--out "$$OUT"}

test: lint
	source build/env.sh && pytest

lint: setup
	source build/env.sh && ruff check . && ruff format --check . && mypy

setup:
	@tools/setup.sh

clean:
	rm -rf build
