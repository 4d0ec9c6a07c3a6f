ext4:
  kmod.present
br-netfilter:
  kmod.present
dummy:
  kmod.absent: [{persist: true}]
snd:
  kmod.absent: [{persist: true}]
