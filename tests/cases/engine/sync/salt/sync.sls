all: saltutil.sync_all
modules: saltutil.sync_modules
