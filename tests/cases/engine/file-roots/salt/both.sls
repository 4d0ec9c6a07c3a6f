first root
