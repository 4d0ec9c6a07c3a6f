/case/app.ini:
  ini.options_present:
    - sections: {db: {url: 'ann:{{ pillar.db_pass }}@db', password: other, port: 2}}
