ports/1:
  rest.managed:
    - data: {label: web, limit: 16, alarm: {high: 12}}

ports/2:
  rest.managed:
    - data: {label: db}
    - method: put

ports/3:
  rest.managed:
    - data: {label: new, 7: seven}

users/ada:
  rest.managed:
    - data: {name: ada}
    - collection: users

ports/4:
  rest.absent
