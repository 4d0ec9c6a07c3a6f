AAAAbare:
  ssh_auth.present:
    - user: ada
    - enc: ed25519
    - comment: laptop
    - options: [no-pty, 'from="10.0.0.1,10.0.0.2"']
whole line:
  ssh_auth.present:
    - name: no-agent-forwarding sk-ssh-ed25519@openssh.com AAAAline token
    - user: ada
elsewhere:
  ssh_auth.present:
    - name: AAAAelse
    - user: ada
    - config: '%h/.ssh/%u_keys'
team:
  ssh_auth.present:
    - user: ada
    - source: salt://team.keys
AAAAold1 renamed:
  ssh_auth.present:
    - user: bob
ssh-rsa AAAAold2 second:
  ssh_auth.absent:
    - user: bob
exactly:
  ssh_auth.manage:
    - user: cy
    - ssh_keys:
      - ssh-rsa AAAAold1 first
      - no-pty ssh-rsa AAAAold2 second
      - ssh-rsa AAAAnew1 new
not base64!:
  ssh_auth.present:
    - user: ada
AAAAhome:
  ssh_auth.present:
    - user: homeless
AAAAuser:
  ssh_auth.present:
    - user: nobody-at-all
