/tmp/made: file.touch
