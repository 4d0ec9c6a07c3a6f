include: [.part, cycle]
winner: app
nested: {app: 1, shared: app}
lists: [1]
where: {{ sls }} {{ tpldir }} {{ saltenv }}
