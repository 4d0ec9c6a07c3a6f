later root
