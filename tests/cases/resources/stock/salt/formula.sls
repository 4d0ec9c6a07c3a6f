a: {test.show_notification: [text: 'colour is {{ salt.config.get("colour", "default") }}']}
