C.UTF-8: locale.system
