format: 1
name: debconf
summary: Answers the questions that Debian's packages ask when they are installed.
permissions:
  query: [debconf-get-selections]
  run: [debconf-set-selections *...]
  call: [cp.cache_file, cp.get_template]
