login: /bin/{{ shell }}
