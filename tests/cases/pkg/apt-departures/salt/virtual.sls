virtual: {pkg.installed: [{name: mailer}]}
also-real: {pkg.installed: [{name: real}]}
