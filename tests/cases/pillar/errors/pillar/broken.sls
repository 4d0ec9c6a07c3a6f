password: hunter2
bad: {{ undefined_name }}
