name: santoto
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - pip
  # pyproject.toml declares the dependencies; conda-forge's builds of the SDKs lag behind.
  - pip:
      - -c constraints.txt
      - -e .[test]
