"""Prints some of the master's samples, as Prometheus's own parser reads them."""

import sys
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

page = urlopen("http://127.0.0.1:9100/metrics").read().decode()
for family in text_string_to_metric_families(page):
    for name, labels, value, *_ in family.samples:
        is_timed = labels.get("le", "+Inf") != "+Inf" or name.endswith("_sum")
        is_wanted = labels.get("fun") in (None, "test.echo", "probe.attempt", "other")
        if name.startswith(tuple(sys.argv[1:])) and is_wanted and not is_timed:
            print(family.type, name, *labels.values(), int(value))
