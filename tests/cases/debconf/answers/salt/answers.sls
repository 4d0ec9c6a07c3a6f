demo:
  debconf.set:
    - data:
        demo/name: {type: string, value: two words}
        demo/on: {type: boolean, value: true}
        demo/port: {type: string, value: 80}
from-file: {debconf.set_file: [{source: 'salt://plain'}]}
no-file: {debconf.set_file: [{source: 'salt://nothing'}]}
