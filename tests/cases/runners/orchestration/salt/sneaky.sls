as a keyword:
  salt.state: [{tgt: one}, {sls: test=False}]
function:
  salt.function: [{name: file.touch}, {tgt: one}, {arg: [/case/mark-function]}]
runner:
  salt.runner: [{name: salt.execute}, {arg: [one, file.touch, [/case/mark-runner]]}]
runners:
  salt.parallel_runners: [{runners: {salt.execute: {arg: [one, file.touch, [/case/mark-runners]]}}}]
