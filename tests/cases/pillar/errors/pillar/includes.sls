include: good
