a: test.nop
b: {{ undefined_name }}
