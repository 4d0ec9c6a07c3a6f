value: {{ extra }} in {{ saltenv }}
