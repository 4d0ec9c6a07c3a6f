command:
  eager.called: [function: cmd.run, argument: touch /case/made/command]
function:
  eager.called: [function: file.touch, argument: /case/made/function]
/case/made/direct: eager.written
