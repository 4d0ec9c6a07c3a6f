peers: {{ salt.saltutil.runner('mine.get', tgt='d*', fun='role') | tojson }}
