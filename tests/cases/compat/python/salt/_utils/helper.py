__salt__["cmd.run"]("touch /case/ran")
