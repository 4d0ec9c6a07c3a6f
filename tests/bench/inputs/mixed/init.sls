include:
  - .services

extend:
{%- for name, service in pillar.services | dictsort %}
  {{ name }}-link:
    file.symlink:
      - target: releases/{{ service.releases | max }}
{%- endfor %}
