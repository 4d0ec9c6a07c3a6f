dummy:
  kmod.present: [{persist: true}]
several:
  kmod.present: [{mods: [dummy, broken, nothing]}]
snd_pcm:
  kmod.absent: [{persist: true}]
bridge:
  kmod.absent
