from: {{ saltenv }}
dev: 1
