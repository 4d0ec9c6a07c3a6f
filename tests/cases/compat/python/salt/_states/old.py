def present(name):
    print "hello"
