again: {{ salt.saltutil.runner('pillar.show_pillar', minion='looping') | tojson }}
