shop:
  fruit: [apple, pear]
  opens: 9
