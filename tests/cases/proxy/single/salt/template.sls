{{ salt['cmd.run']('touch /case/touched') }}
