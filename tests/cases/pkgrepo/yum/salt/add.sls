new:
  pkgrepo.managed:
    - humanname: A new one
    - baseurl: file:///srv/rpms
    - gpgcheck: false
    - comments: [Made here]
old: {pkgrepo.managed: [{humanname: Old}, {mirrorlist: 'file:///srv/mirrors'}, {disabled: true}]}
spare: {pkgrepo.absent: []}
never: {pkgrepo.absent: []}
both: {pkgrepo.managed: [{baseurl: 'file:///a'}, {mirrorlist: 'file:///b'}]}
