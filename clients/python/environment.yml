# What the checks and tests need. The client itself needs none of it.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch-cpu=2.13
  - transformers=5.17
  - accelerate=1.13
  - pytest
  - ruff=0.16
  - mypy=1.20
  - python-build
  - hatchling
