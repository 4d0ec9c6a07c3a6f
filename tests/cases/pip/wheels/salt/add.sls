several: {pip.installed: [{pkgs: ['Alpha_One>=1,<2', beta]}, {bin_env: /srv/env}, {no_index: true}, {find_links: /srv/wheels}]}
