# Starts a server and defines the cases' helpers. Stock Salt has the modules built in.
pg_createcluster 15 test --port 5544 --start -o fsync=off -- --no-sync --encoding UTF8 --locale C >/dev/null
echo 'postgres.port: 5544' >>config/minion
sql() { runuser -u postgres -- env -C / psql -XAtq -p 5544 "$@"; }
apply() { salt-call --out=json state.apply "$@" | states -c; }
add_modules() { salt-call --version | grep -ci saltern >/dev/null && spm install -y postgres-modules &>/dev/null; true; }
