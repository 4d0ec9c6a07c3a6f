/etc/motd:
  file.managed:
    - contents_pillar: greeting
