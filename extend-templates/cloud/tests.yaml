# `connect` opens a provider by its name, and `operate` runs an operation as salt-cloud would.
- connect: lab
  settings: {location: attic}

- operate: avail_locations
  returns: {attic: {id: attic}}

- operate: avail_images
  returns: {debian: {id: debian}}

- operate: avail_sizes
  returns: {small: {id: small}}

- operate: list_nodes
  returns: {}

- operate: >-
    create name=web1 token=one settings='{image: debian, ssh_host: web1.example}'
  returns: &web1
    id: one
    image: debian
    size: small
    state: running
    private_ips: []
    public_ips: [web1.example]

# The same token is the same request again, and makes no second machine.
- operate: >-
    create name=web1 token=one settings='{image: debian, ssh_host: web1.example}'
  returns: *web1

- operate: >-
    create name=web1 token=two settings='{image: debian}'
  fails: web1 already exists

- operate: >-
    create name=web2 token=three settings='{image: plan9}'
  fails: the image must be debian

- operate: list_nodes
  returns: {web1: *web1}

- operate: destroy name=web1
  returns: true

- operate: destroy name=web1
  fails: there is no machine web1

- operate: list_nodes
  returns: {}
