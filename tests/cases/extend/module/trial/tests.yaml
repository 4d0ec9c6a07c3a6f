# Files
- {run: trial.read /etc/passwd, returns: null}
- {run: trial.read /etc/web/site, files: {/etc/web/site: given}, returns: given}
- {run: trial.read /etc/web/site, files: {/etc/web: null}, returns: null}
- {run: trial.write /etc/../../etc/trial new, leaves: {/etc/trial: new, /etc/other: null, /etc/: ""}}
- {run: trial.link /etc/link /case/linked, files: {/case/: ""}, returns: null}
- {run: trial.read /case/linked, files: {/etc/link: through}, returns: through}
- {run: trial.call file.touch /etc/touched, leaves: {/etc/touched: ""}}
- {run: trial.read /etc/x, files: {$cache/kept: old}, leaves: {$cache/kept: old}}

# Commands, calls and requests
- {run: trial.exec webctl enabled a, commands: {webctl enabled *: {stdout: "yes"}}, returns: "yes"}
- {run: trial.exec webctl enable a, commands: {webctl enable a: {status: 2, stderr: busy}}, fails: busy}
- {run: trial.exec webctl stop, commands: {webctl stop: {}}, fails: may not run webctl stop}
- {run: trial.exec touch /case/unreal, fails: no reply for the command}
- {run: trial.call cmd.run 'touch /case/unreal', fails: no reply for the command}
- {run: trial.exec touch /case/real, real: [commands], returns: ""}
- {run: trial.which webctl, commands: {webctl enabled a: {}}, returns: /usr/bin/webctl}
- {run: trial.which sh, returns: null}
- run: trial.call service.reload web
  calls: {service.reload db: {fails: wrong}, service.reload: {returns: true}}
  returns: true
  uses: [service.reload]
- {run: trial.call grains.get os, grains: {os: Plan9}, returns: Plan9}
- run: trial.fetch http://127.0.0.1:8000/page
  http: {"GET http://127.0.0.1:8000/*": {body: canned}}
  returns: canned
- {run: "trial.fetch http://127.0.0.1:8000/page", http: {"GET *": {status: 503}}, fails: "503"}
- {run: "trial.fetch http://127.0.0.1:8000/page", fails: no reply for the request}
- {run: trial.dial 8000, fails: a test may not connect}
- {run: "trial.fetch http://127.0.0.1:8000/real", real: [network], returns: "served\n"}

# States
- apply: trial.enabled name=a
  commands: {webctl enabled a: {status: 1}, webctl enable a: {}}
  afterwards: {commands: {webctl enabled a: {}}}
  changes: {a: enabled}
  uses: [webctl enabled a, webctl enable a]
- {apply: trial.vague name=one, predicts: {version: latest}, changes: {version: 2}}
- {apply: trial.restless name=a, skip: [second_run], result: true}
- {apply: trial.hasty name=two, skip: [dry_run], result: true}
