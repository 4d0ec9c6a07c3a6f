topic
