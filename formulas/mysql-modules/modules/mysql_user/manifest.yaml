format: 1
name: mysql_user
summary: Keeps MariaDB and MySQL accounts.
permissions:
  query:
    - >-
      mariadb --*defaults* --xml --binary-mode --local-infile=0 --default-character-set=utf8mb4
      '--init-command=SET SESSION TRANSACTION READ ONLY'
      --host=*... --port=*... --socket=*... --user=*... --database=*...
    - >-
      mysql --*defaults* --xml --binary-mode --local-infile=0 --default-character-set=utf8mb4
      '--init-command=SET SESSION TRANSACTION READ ONLY'
      --host=*... --port=*... --socket=*... --user=*... --database=*...
  run:
    - >-
      mariadb --*defaults* --xml --binary-mode --local-infile=0 --default-character-set=utf8mb4
      --host=*... --port=*... --socket=*... --user=*... --database=*...
    - >-
      mysql --*defaults* --xml --binary-mode --local-infile=0 --default-character-set=utf8mb4
      --host=*... --port=*... --socket=*... --user=*... --database=*...
  environment: [MYSQL_PWD]
  call: [config.option mysql.*]
