# Sourced by cases: makes this machine pass for one of Red Hat's, with a repository in /srv/rpms.

echo "grains: {os: Fedora, os_family: RedHat, osrelease: '38', osmajorrelease: 38, osarch: $(uname -m)}" >>"$SALT_CONFIG_DIR/minion"
mkdir -p /etc/rpm /etc/yum.repos.d /etc/dnf/plugins /srv/rpms
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
printf '[main]\nenabled=1\nlocklist=/etc/dnf/plugins/versionlock.list\n' >/etc/dnf/plugins/versionlock.conf
touch /etc/dnf/plugins/versionlock.list
# Debian enables a plugin that keeps a repository of its own.
printf '[main]\nenabled=0\n' >/etc/dnf/plugins/local.conf

# package NAME VERSION [TAG...]
package() {
  printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'Summary: a test' 'License: none' 'BuildArch: noarch' "${@:3}" \
    %description %install "mkdir %{buildroot}/opt; touch %{buildroot}/opt/$1" %files "/opt/$1" >/tmp/spec
  rpmbuild --quiet -bb --define '_rpmdir /srv/rpms' --define '__spec_install_post %{nil}' /tmp/spec
}

publish() {
  createrepo_c --quiet /srv/rpms
  printf '[local]\nname=local\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo
}
