module saltern/salt

go 1.25
