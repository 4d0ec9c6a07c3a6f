env: {{ opts.pillarenv or 'own' }}
