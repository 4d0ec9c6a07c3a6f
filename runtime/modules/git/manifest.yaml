format: 1
name: git
summary: Clones, updates and configures git repositories.
permissions:
  # A repository may be anywhere, and `force_clone` empties a directory.
  write: [/, $cache]
  # For an `identity` in the file roots.
  sources: ["*"]
  query:
    - git --version
    - git config --null --global --get-* -- ...
    - git config --null --local --get-* -- ...
    - git describe ...
    - git diff ...
    - git for-each-ref ...
    - git ls-remote ...
    - git merge-base ...
    - git remote --verbose
    - git rev-list ...
    - git rev-parse ...
    - git status ...
    - git symbolic-ref --quiet HEAD
  run: [git ...]
  run_as: ["*"]
  environment:
    - GIT_CEILING_DIRECTORIES
    - GIT_CONFIG_PARAMETERS
    - GIT_OPTIONAL_LOCKS
    - GIT_SSH*
    - GIT_SSL_*
    - GIT_TERMINAL_PROMPT
    - SALT_GIT_*
    - SSH_AUTH_SOCK
    - "*_proxy"
    - "*_PROXY"
