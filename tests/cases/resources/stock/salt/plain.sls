a: {test.show_notification: [text: colour is fixed]}
