format: 1
name: iptables
summary: Manages firewall rules, chains and policies.
permissions:
  # Rules may be saved to any file.
  write: [/]
  query:
    - iptables --version
    - ip6tables --version
    - iptables --wait -t * -C * ...
    - ip6tables --wait -t * -C * ...
    - iptables-save
    - ip6tables-save
    - iptables-save -t *
    - ip6tables-save -t *
  run:
    - iptables --wait -t * -[ADFINPX] ...
    - ip6tables --wait -t * -[ADFINPX] ...
  call: [config.option iptables.save_filters]
