/case/before:
  file.managed:
    - user: ada
    - group: crew

usermod -u 4001 ada && groupmod -g 4002 crew:
  cmd.run

/case/after:
  file.managed:
    - user: ada
    - group: crew
