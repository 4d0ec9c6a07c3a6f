team: {alias.present: [target: ada]}
injected: {alias.present: [target: "ada\nroot: eve"]}
