shell: {{ shell }}
