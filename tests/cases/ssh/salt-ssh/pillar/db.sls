password: secret
