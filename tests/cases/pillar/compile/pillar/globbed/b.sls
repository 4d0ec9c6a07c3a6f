#!json
{"glob": {"both": "b"}}
