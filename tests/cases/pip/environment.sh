# Sourced by cases: wheels in /srv/wheels, and a virtual environment in /srv/env that has no other index.
/usr/bin/python3 "$REPO/tests/cases/pip/make_wheels.py" alpha_one-{1.0,2.0} beta-1.0 gamma-1.0
/usr/bin/python3 -m venv --without-pip /srv/env
ln -s /usr/lib/python3/dist-packages/pip /srv/env/lib/*/site-packages/
printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' >/srv/env/pip.conf
