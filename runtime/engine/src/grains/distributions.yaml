# Each system's release files, and the grains that stock Salt 3008.2 works out from them.

debian-12:
  files:
    /etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"
      NAME="Debian GNU/Linux"
      VERSION_ID="12"
      VERSION="12 (bookworm)"
      VERSION_CODENAME=bookworm
      ID=debian
    /etc/debian_version: |
      12.9
  grains:
    os: "Debian"
    os_family: "Debian"
    oscodename: "bookworm"
    osfullname: "Debian GNU/Linux"
    lsb_distrib_id: "Debian GNU/Linux"
    lsb_distrib_release: "12"
    lsb_distrib_codename: "bookworm"
    osrelease: "12"
    osrelease_info: [12]
    osmajorrelease: 12
    osfinger: "Debian-12"

debian-sid:
  files:
    /etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux trixie/sid"
      NAME="Debian GNU/Linux"
      VERSION_CODENAME=trixie
      ID=debian
    /etc/debian_version: |
      trixie/sid
  grains:
    os: "Debian"
    os_family: "Debian"
    oscodename: "trixie"
    osfullname: "Debian GNU/Linux"
    lsb_distrib_id: "Debian GNU/Linux"
    lsb_distrib_codename: "trixie"
    osrelease: "trixie/sid"
    osrelease_info: ["trixie/sid"]
    osfinger: "Debian-trixie/sid"

ubuntu-24.04:
  files:
    /etc/os-release: |
      PRETTY_NAME="Ubuntu 24.04.1 LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION="24.04.1 LTS (Noble Numbat)"
      VERSION_CODENAME=noble
      ID=ubuntu
      ID_LIKE=debian
    /etc/lsb-release: |
      DISTRIB_ID=Ubuntu
      DISTRIB_RELEASE=24.04
      DISTRIB_CODENAME=noble
      DISTRIB_DESCRIPTION="Ubuntu 24.04.1 LTS"
    /etc/debian_version: |
      trixie/sid
  grains:
    lsb_distrib_id: "Ubuntu"
    lsb_distrib_release: "24.04"
    lsb_distrib_codename: "noble"
    lsb_distrib_description: "Ubuntu 24.04.1 LTS"
    os: "Ubuntu"
    os_family: "Debian"
    oscodename: "noble"
    osfullname: "Ubuntu"
    osrelease: "24.04"
    osrelease_info: [24, 4]
    osmajorrelease: 24
    osfinger: "Ubuntu-24.04"

mint-21:
  files:
    /etc/os-release: |
      NAME="Linux Mint"
      VERSION="21.3 (Virginia)"
      ID=linuxmint
      ID_LIKE="ubuntu debian"
      PRETTY_NAME="Linux Mint 21.3"
      VERSION_ID="21.3"
      VERSION_CODENAME=virginia
    /etc/lsb-release: |
      DISTRIB_ID=LinuxMint
      DISTRIB_RELEASE=21.3
      DISTRIB_CODENAME=virginia
      DISTRIB_DESCRIPTION="Linux Mint 21.3 Virginia"
  grains:
    lsb_distrib_id: "LinuxMint"
    lsb_distrib_release: "21.3"
    lsb_distrib_codename: "virginia"
    lsb_distrib_description: "Linux Mint 21.3 Virginia"
    os: "Mint"
    os_family: "Debian"
    oscodename: "virginia"
    osfullname: "Linux Mint"
    osrelease: "21.3"
    osrelease_info: [21, 3]
    osmajorrelease: 21
    osfinger: "Linux Mint-21"

raspbian-11:
  files:
    /etc/os-release: |
      PRETTY_NAME="Raspbian GNU/Linux 11 (bullseye)"
      NAME="Raspbian GNU/Linux"
      VERSION_ID="11"
      VERSION="11 (bullseye)"
      VERSION_CODENAME=bullseye
      ID=raspbian
      ID_LIKE=debian
  grains:
    os: "Raspbian"
    os_family: "Debian"
    oscodename: "bullseye"
    osfullname: "Raspbian GNU/Linux"
    lsb_distrib_id: "Raspbian GNU/Linux"
    lsb_distrib_release: "11"
    lsb_distrib_codename: "bullseye"
    osrelease: "11"
    osrelease_info: [11]
    osmajorrelease: 11
    osfinger: "Raspbian-11"

rhel-9:
  files:
    /etc/os-release: |
      NAME="Red Hat Enterprise Linux"
      VERSION="9.4 (Plow)"
      ID="rhel"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Red Hat Enterprise Linux 9.4 (Plow)"
    /etc/redhat-release: |
      Red Hat Enterprise Linux release 9.4 (Plow)
  grains:
    os: "RedHat"
    os_family: "RedHat"
    oscodename: "Plow"
    osfullname: "Red Hat Enterprise Linux"
    lsb_distrib_id: "Red Hat Enterprise Linux"
    lsb_distrib_release: "9.4"
    lsb_distrib_codename: "Red Hat Enterprise Linux 9.4 (Plow)"
    osrelease: "9.4"
    osrelease_info: [9, 4]
    osmajorrelease: 9
    osfinger: "Red Hat Enterprise Linux-9"

rocky-9:
  files:
    /etc/os-release: |
      NAME="Rocky Linux"
      VERSION="9.4 (Blue Onyx)"
      ID="rocky"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Rocky Linux 9.4 (Blue Onyx)"
  grains:
    os: "Rocky"
    os_family: "RedHat"
    oscodename: "Blue Onyx"
    osfullname: "Rocky Linux"
    lsb_distrib_id: "Rocky Linux"
    lsb_distrib_release: "9.4"
    lsb_distrib_codename: "Blue Onyx"
    osrelease: "9.4"
    osrelease_info: [9, 4]
    osmajorrelease: 9
    osfinger: "Rocky Linux-9"

alma-8:
  files:
    /etc/os-release: |
      NAME="AlmaLinux"
      VERSION="8.10 (Cerulean Leopard)"
      ID="almalinux"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="8.10"
      PRETTY_NAME="AlmaLinux 8.10 (Cerulean Leopard)"
  grains:
    os: "AlmaLinux"
    os_family: "RedHat"
    oscodename: "Cerulean Leopard"
    osfullname: "AlmaLinux"
    lsb_distrib_id: "AlmaLinux"
    lsb_distrib_release: "8.10"
    lsb_distrib_codename: "Cerulean Leopard"
    osrelease: "8.10"
    osrelease_info: [8, 10]
    osmajorrelease: 8
    osfinger: "AlmaLinux-8"

centos-7:
  files:
    /etc/os-release: |
      NAME="CentOS Linux"
      VERSION="7 (Core)"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="7"
      PRETTY_NAME="CentOS Linux 7 (Core)"
    /etc/centos-release: |
      CentOS Linux release 7.9.2009 (Core)
  grains:
    os: "CentOS"
    os_family: "RedHat"
    oscodename: "CentOS Linux 7 (Core)"
    osfullname: "CentOS Linux"
    lsb_distrib_id: "CentOS Linux"
    lsb_distrib_codename: "CentOS Linux 7 (Core)"
    osrelease: "7.9.2009"
    osrelease_info: [7, 9, 2009]
    osmajorrelease: 7
    osfinger: "CentOS Linux-7"

centos-stream-9:
  files:
    /etc/os-release: |
      NAME="CentOS Stream"
      VERSION="9"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="9"
      PRETTY_NAME="CentOS Stream 9"
    /etc/centos-release: |
      CentOS Stream release 9
  grains:
    os: "CentOS Stream"
    os_family: "RedHat"
    oscodename: "CentOS Stream 9"
    osfullname: "CentOS Stream"
    lsb_distrib_id: "CentOS Stream"
    lsb_distrib_release: "9"
    lsb_distrib_codename: "CentOS Stream 9"
    osrelease: "9"
    osrelease_info: [9]
    osmajorrelease: 9
    osfinger: "CentOS Stream-9"

fedora-41:
  files:
    /etc/os-release: |
      NAME="Fedora Linux"
      VERSION="41 (Server Edition)"
      ID=fedora
      VERSION_ID=41
      VERSION_CODENAME=""
      PRETTY_NAME="Fedora Linux 41 (Server Edition)"
  grains:
    os: "Fedora"
    os_family: "RedHat"
    oscodename: ""
    osfullname: "Fedora Linux"
    lsb_distrib_id: "Fedora Linux"
    lsb_distrib_release: "41"
    lsb_distrib_codename: ""
    osrelease: "41"
    osrelease_info: [41]
    osmajorrelease: 41
    osfinger: "Fedora Linux-41"

oracle-9:
  files:
    /etc/os-release: |
      NAME="Oracle Linux Server"
      VERSION="9.4"
      ID="ol"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Oracle Linux Server 9.4"
  grains:
    os: "OEL"
    os_family: "RedHat"
    oscodename: "Oracle Linux Server 9.4"
    osfullname: "Oracle Linux Server"
    lsb_distrib_id: "Oracle Linux Server"
    lsb_distrib_release: "9.4"
    lsb_distrib_codename: "Oracle Linux Server 9.4"
    osrelease: "9.4"
    osrelease_info: [9, 4]
    osmajorrelease: 9
    osfinger: "Oracle Linux Server-9"

amazon-2023:
  files:
    /etc/os-release: |
      NAME="Amazon Linux"
      VERSION="2023"
      ID="amzn"
      ID_LIKE="fedora"
      VERSION_ID="2023"
      PRETTY_NAME="Amazon Linux 2023.6.20241212"
  grains:
    os: "Amazon"
    os_family: "RedHat"
    oscodename: "Amazon Linux 2023.6.20241212"
    osfullname: "Amazon Linux"
    lsb_distrib_id: "Amazon Linux"
    lsb_distrib_release: "2023"
    lsb_distrib_codename: "Amazon Linux 2023.6.20241212"
    osrelease: "2023"
    osrelease_info: [2023]
    osmajorrelease: 2023
    osfinger: "Amazon Linux-2023"
