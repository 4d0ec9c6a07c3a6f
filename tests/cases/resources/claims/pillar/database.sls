password: of the databases
