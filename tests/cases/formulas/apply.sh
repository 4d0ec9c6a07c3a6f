# Shared by the cases here.

# prepare NAME: installs that built-in formula, and makes its example the pillar.
prepare() {
  formula=$1
  spm install -y "$formula-formula" 2>/dev/null
  cp "$(spm files "$formula" | grep "$formula.sls.orig")" "pillar/$formula.sls"
}

# apply [ARGUMENTS...]: prints each state's result; `changed` prints only those that changed or failed.
apply() { salt-call --out=json state.apply "$formula" "$@" | states -b; }
changed() { apply "$@" | sed '/ true$/d'; }

# refusal [ARGUMENTS...]: prints why the formula does not render.
refusal() { salt-call --out=txt state.apply "$formula" "$@" | grep -oE 'the pillar key[^\\]*' | sed -n 1p; }

snapshot() { find /etc /home /run /srv /var/lib -xdev -printf '%p %s %T@\n' | sort | sha256sum; }
