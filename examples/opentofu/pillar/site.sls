greeting: Provisioned by Saltern
