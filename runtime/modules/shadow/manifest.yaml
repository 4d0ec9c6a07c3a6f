format: 1
name: shadow
summary: Manages password hashes, and when passwords and accounts expire.
permissions:
  read: [/etc/passwd, /etc/shadow]
  query: ["cat /*/etc/passwd", "cat /*/etc/shadow"]
  run:
    - chage ...
    - chpasswd -e
    - chpasswd --root /* -e
    - passwd -[dlu] -- *
    - passwd --root /* -[dlu] -- *
