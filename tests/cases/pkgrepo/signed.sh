# Sourced by cases: a signed repository in /srv/debs, with its key as salt/key.asc and its id in $key.
. "$REPO/tests/cases/pkg/debs.sh"
forget_packages
deb alpha 1.0-1
index
export GNUPGHOME=/tmp/signer
mkdir -m 700 $GNUPGHOME
gpg --quiet --batch --passphrase '' --quick-generate-key test ed25519 2>/dev/null
gpg --quiet --clearsign --output /srv/debs/InRelease /srv/debs/Release
gpg --export --armor >salt/key.asc
gpg --export >/tmp/key.gpg
key=$(gpg --list-keys --with-colons 2>/dev/null | awk -F: '/^pub/ {print $5}')
unset GNUPGHOME
