include: [login]
shell: {{ shell }}
