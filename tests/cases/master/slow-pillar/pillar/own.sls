{% if salt['file.file_exists']('/case/stall-' ~ grains.id) %}
{% do salt['cmd.run']('touch /case/stalled; cat /case/gate', python_shell=True) %}
{% endif %}
name: {{ grains.id }}
