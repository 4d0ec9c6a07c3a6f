#!/usr/bin/env python3
def run():
    return f"{name} {dict(context)} {__pillar__['rack']} {__salt__['acme.add'](1)}\n"
