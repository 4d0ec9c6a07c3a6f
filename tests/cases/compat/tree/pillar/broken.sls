fine: 1
password: !hunter2 x
