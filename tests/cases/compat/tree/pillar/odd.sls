password: a{%hunter2 %}
