schedule: {first: {function: file.touch, args: [/case/first], days: 1}}
