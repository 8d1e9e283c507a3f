#!/usr/bin/env bash
# Runs one of the Python client's checks, and first installs their tools from conda-forge into .cache/python.
set -euo pipefail
cd "$(dirname "$0")/../clients/python"
tools=$PWD/../../.cache/python

if ! cmp -s environment.yml "$tools/environment.yml"; then
  if ! command -v micromamba >/dev/null; then
    echo "The Python checks need micromamba on the PATH, to install transformers and PyTorch from conda-forge." >&2
    exit 1
  fi
  rm -rf "$tools"
  micromamba create --yes --prefix "$tools" --override-channels --channel conda-forge --file environment.yml >/dev/null
  cp environment.yml "$tools/"
fi
export PATH=$tools/bin:$PATH

case ${1-} in
lint) ruff check ../.. && ruff format --check ../.. ;;
types) mypy ;;
test) pytest "${@:2}" ;;
wheel)
  python -m build --wheel --no-isolation
  PYTHONPATH=$(echo dist/*.whl) python -S -m rft_billing --help >/dev/null
  PYTHONPATH=$(echo dist/*.whl) python -S -c 'from rft_billing._launcher.main import main; main()' --help >/dev/null
  ;;
*) echo "Name one of lint, types, test and wheel." >&2 && exit 2 ;;
esac
