Europe/Berlin: timezone.system
