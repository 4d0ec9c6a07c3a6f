include: [more]
base:
  '*': [common]
  'role:web': [{match: grain}, web]
  'db*': [db]
  all: [{match: nodegroup}, grouped, {qa: borrowed}]
  'm.*n': [{match: pcre}, by_regex]
dev:
  '*': [dev_from_base]
