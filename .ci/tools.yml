# What `./dev lint`, `format` and `fuzz` need on top of environment.yml.
name: warpproof-tools
channels:
  - conda-forge
dependencies:
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - compiler-rt22=22.1.0
  - python=3.11
  - ruff=0.16
  - mypy=2.3
