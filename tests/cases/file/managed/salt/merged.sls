/srv/t/json: {file.serialize: [dataset: {a: new, d: {e: 1}}, formatter: json, merge_if_exists: true]}
