number: 7
