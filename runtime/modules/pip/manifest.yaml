format: 1
name: pip
summary: Installs and removes Python packages.
permissions:
  # A virtual environment or a working directory may be anywhere.
  read: [/]
  query:
    - "*python* -m pip --version"
    - "*python* -m pip list ..."
    - "*python* -m pip freeze --all"
    - "*python* -m pip index versions ..."
    - "*pip* --version"
    - "*pip* list ..."
    - "*pip* freeze --all"
    - "*pip* index versions ..."
  run:
    - "*python* -m pip install ..."
    - "*python* -m pip uninstall ..."
    - "*pip* install ..."
    - "*pip* uninstall ..."
  run_as: ["*"]
  environment: ["*"]
  call: [cp.cache_file]
