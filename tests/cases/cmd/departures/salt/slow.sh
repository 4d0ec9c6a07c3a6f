#!/bin/sh
until test -f /srv/go; do sleep 0.1; done
test -f "$0" && touch /srv/survived
