#!json
{"a": {"lvm.vg_present": [{"devices": "/dev/sdb"}]}}
