a: {test.show_notification: [text: 'colour is {{ pillar.get("colour", "default") }}']}
