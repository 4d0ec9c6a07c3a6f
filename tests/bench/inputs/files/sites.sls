{%- for site, settings in pillar.sites.items() %}
{{ site }}:
  file.directory:
    - name: {{ pillar.target }}/{{ site }}
    - mode: '0755'

{%-   for worker in range(settings.get('workers', 9)) %}
{{ site }}-worker{{ worker }}:
  file.managed:
    - name: {{ pillar.target }}/{{ site }}/worker{{ worker }}.conf
    - source: salt://worker.conf.jinja
    - template: jinja
    - mode: '0640'
    - context:
        site: {{ site }}
        port: {{ settings.port }}
        worker: {{ worker }}
        queues: {{ settings.get('queues', 3) }}
    - require:
      - file: {{ site }}
{%-     if not loop.first %}
      - file: {{ site }}-worker{{ worker - 1 }}
{%-     endif %}
{%-   endfor %}
{%- endfor %}
