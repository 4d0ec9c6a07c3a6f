{% for name, priority in [['true', 20], ['false', pillar.get('priority', 10)]] %}
add-{{ name }}: {alternatives.install: [{name: demo}, {link: /usr/local/bin/demo}, {path: /bin/{{ name }}}, {priority: {{ priority }}}]}
{% endfor %}
choose: {alternatives.set: [{name: demo}, {path: /bin/false}]}
